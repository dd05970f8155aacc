import { builtinTools, capabilities, effectKinds, unaskedReader } from "@tool-host/capabilities";
import { LeaseContext, NO_RECORDER, readLine, Registry, runCall } from "@tool-host/core";
import { Config } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { loadMakeWay, sandboxSupport } from "@tool-host/system";
import { afterTest, scratch } from "./scratch.ts";

const decline = () => {
  throw new ToolHostError("ApprovalDeclined", "No.");
};

/** A workspace, by default in `workspace` mode. `answer` says yes by returning. */
export function guarded(files, { rules = [], answer = decline, mode = "workspace" } = {}) {
  const [root, stateFolder] = [scratch(files), scratch()];
  const lease = new LeaseContext({
    workspace: root,
    leasesFolder: stateFolder,
    config: new Config(stateFolder, capabilities),
  });
  afterTest(() => lease.close());
  const questions = [];
  let approved;
  const authorizer = {
    policy: () => ({
      mode,
      sandbox: mode === "sandbox" ? sandboxSupport(lease.config) : undefined,
      rules: [...rules],
      effectKinds,
      readLine,
      now: 0,
      root,
      stateFolder,
      spillFolder: lease.spillFolder,
    }),
    reader: unaskedReader,
    ask: async (question) => (questions.push(question), await answer(root, question), "owner"),
    afterApproval: async (effects, policy) =>
      (approved = policy.sandbox && (await loadMakeWay()).makeWayFor(effects, policy)),
    recorder: () => approved?.around(NO_RECORDER),
  };
  const rest = { lease, authorizer, signal: new AbortController().signal, progress() {} };
  const run = async (tool, input, pipe) => (await runCall({ tool, input, pipe, ...rest })).outcome;
  const call = (name, input) => run(new Registry(builtinTools).get(name), input);
  return { root, lease, call, run, questions, config: lease.config };
}
