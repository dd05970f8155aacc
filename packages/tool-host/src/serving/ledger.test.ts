import fc from "fast-check";
import { expect, test } from "vitest";
import { property } from "../../../../test/rig/property.ts";
import { Ledger } from "./ledger.ts";

const entry = (heldBytes = 0) => ({ heldBytes, abandon() {} });

test("a number is admitted once, in any order, and never after it was settled", () => {
  const steps = fc.array(
    fc.tuple(fc.constantFrom("admit", "admit", "settle", "resume"), fc.integer({ min: 1, max: 30 })),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(steps, (script) => {
      const [ledger, spent] = [new Ledger(), new Set()];
      for (const [step, seq] of script) {
        if (step === "settle") ledger.settle(seq);
        else if (step === "resume") ledger.settleUpTo(seq + 1, [seq + 1]);
        else if (spent.has(seq)) expect(() => ledger.admit(seq, entry)).toThrow(/already made/);
        else expect(ledger.admit(seq, entry)).toBe(ledger.get(seq));
        for (let each = step === "resume" ? 1 : seq; each <= seq; each++) spent.add(each);
      }
    }),
    property,
  );
});

test("a full ledger refuses new calls and evicts nothing", () => {
  const ledger = new Ledger();
  const held = ledger.admit(1, () => entry(2 ** 27));
  expect(() => ledger.admit(2, entry)).toThrow(/Too many calls/);
  expect([ledger.get(1), ledger.hasSeen(2)]).toEqual([held, false]);
  ledger.settle(1);
  expect(ledger.admit(2, entry)).toBe(ledger.get(2));
});
