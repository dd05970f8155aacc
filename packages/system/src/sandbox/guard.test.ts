import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { afterTest, scratch } from "../../../../test/rig/scratch.ts";
import { Guard } from "./guard.ts";

function withDraft() {
  const root = scratch({ draft: "" });
  const policy = {
    mode: "sandbox",
    rules: [],
    effectKinds: new Map(),
    now: 0,
    root,
    stateFolder: scratch(),
    spillFolder: scratch(),
  };
  const [guard, draft, path] = [Guard.of(root), join(root, "draft"), join(root, ".env")];
  const enter = (protect = async () => {}) => {
    const sandbox = { policy, tell() {}, protect, processes: () => [] };
    afterTest(() => guard.check(sandbox, { leaves: true }));
    return guard.enter(sandbox, true);
  };
  return {
    guard,
    policy,
    draft,
    path,
    enter,
    admit: () => guard.admit([{ path, blankAt: draft, hidden: true }]),
  };
}

test("a draft that is moved away whenever it is to be covered is not admitted", async () => {
  const { draft, enter, admit } = withDraft();
  await enter(async () => (renameSync(draft, `${draft}.away`), renameSync(`${draft}.away`, draft)));
  expect(await admit()).toBe(false);
});

test("a sandbox that starts during an approved write guards the file, and never sees its draft", async () => {
  const { guard, policy, draft, path, enter, admit } = withDraft();
  expect(await admit()).toBe(true);
  const entering = enter();
  await guard.leftOpen(policy);
  renameSync(draft, path);
  expect(await entering).toMatchObject([{ path, hidden: true }]);
});
