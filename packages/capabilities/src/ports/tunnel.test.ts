import type { Socket } from "node:net";
import { expect, test } from "vitest";
import { TunnelConnection } from "./tunnel.ts";
import { Lane } from "./wire.ts";

test("a second reset is refused, so resets cannot pile up behind a reader that has stalled", () => {
  const connection = new TunnelConnection(new Promise<Socket>(() => undefined), () => Promise.resolve());
  connection.hear(Lane.reset, Buffer.alloc(0));
  expect(() => connection.hear(Lane.reset, Buffer.alloc(0))).toThrow("is not valid");
});
