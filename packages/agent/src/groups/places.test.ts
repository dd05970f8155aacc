import { join } from "node:path";
import { capabilities } from "@tool-host/capabilities";
import { expect, test } from "vitest";
import type { ChosenPlace } from "../machines/tags.ts";
import { inputAt } from "./places.ts";

const [transferTool] = capabilities.find(({ id }) => id === "transfer").agentTools;

test.each([
  ["lab-01", undefined, "out/log.txt", "lab-01/log.txt"],
  ["实验 1", undefined, "out\\logs\\", "实验 1/logs"],
  ["lab-01", "docs", ".", "lab-01@docs"],
  ["lab-01", undefined, "a/..", "lab-01"],
  ["..", undefined, "config", "id/config"],
  [".git", undefined, "config", "id/config"],
])("a pull from %s (%s) of %s lands in %s", (name, workspaceId, remotePath, expected) => {
  const place = { machine: { id: "id", name }, workspaceId } as ChosenPlace;
  const input = { direction: "download", localPath: "to", remotePath };
  expect(inputAt(place, transferTool, input)).toMatchObject({ localPath: join("to", expected) });
});
