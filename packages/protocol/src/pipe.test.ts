import fc from "fast-check";
import { expect, test } from "vitest";
import { property } from "../../../test/rig/property.ts";
import { farEndOf, MAX_PACKET_BYTES, PipeEnd } from "./pipe.ts";

const turn = () => new Promise(setImmediate);

test("packets arrive once and in order, whatever is lost with each wire", async () => {
  const steps = fc.array(fc.constantFrom("carry", "carry", "carry back", "read", "read", "cut"), {
    maxLength: 300,
  });
  await fc.assert(
    fc.asyncProperty(steps, async (script) => {
      const [sender, receiver, got] = [new PipeEnd(), new PipeEnd(), []];
      let [forth, back] = [[], []];
      const redial = () => {
        [forth, back] = [[], []];
        sender.connect(
          { packet: async (packet) => void forth.push(packet), consumed() {} },
          receiver.received,
        );
        receiver.connect({ async packet() {}, consumed: (count) => back.push(count) }, 0);
      };
      const moves = {
        carry: () => forth.length > 0 && receiver.deliver(forth.shift()),
        "carry back": () => back.length > 0 && sender.confirm(back.shift()),
        read: async () => receiver.received > got.length && got.push((await receiver.receive()).lane),
        cut: redial,
      };
      redial();
      const lanes = Array.from({ length: 40 }, (_, at) => at);
      const bytes = Buffer.allocUnsafe(MAX_PACKET_BYTES);
      void (async () => {
        for (const lane of lanes) await sender.send(lane, bytes);
      })();
      for (const step of script) await moves[step]();
      while (got.length < lanes.length)
        for (const step of ["carry", "read", "carry back"]) await moves[step]();
      expect(got).toEqual(lanes);
    }),
    property,
  );
});

test("a sender waits for a reader that is behind, and fails when the call is over", async () => {
  const near = new PipeEnd();
  const far = farEndOf(near);
  const sending = (async () => {
    for (;;) await near.send(0, Buffer.allocUnsafe(MAX_PACKET_BYTES));
  })();
  await turn();
  expect(far.received).toBe(8);
  expect(() => far.deliver({ lane: 0, bytes: Buffer.alloc(1) })).toThrow(/more than the pipe holds/);
  near.close();
  await expect(sending).rejects.toMatchObject({ code: "Cancelled" });
});
