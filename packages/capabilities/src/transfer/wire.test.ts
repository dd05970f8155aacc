import { expect, test } from "vitest";
import * as z from "zod";
import { LANE, receivePages } from "./wire.ts";

test("a listing of long names is refused long before it has too many entries", async () => {
  const bytes = Buffer.from(JSON.stringify(Array(250).fill(["n".repeat(4096), 0, 0, 0])));
  let pages = 0;
  const pipe = {
    receive: async () => ({ lane: LANE.listing, bytes: pages++ < 200 ? bytes : Buffer.alloc(0) }),
  };
  const outcome = await receivePages(pipe, LANE.listing, z.unknown()).then(
    () => "taken",
    ({ code }) => code,
  );
  expect(outcome).toBe("LimitExceeded");
});
