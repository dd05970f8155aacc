import { type Preview, previewChange } from "@tool-host/capabilities/files";
import { isCommandEffect, posixLine, readLine, type Rule, type Waiting } from "@tool-host/core";
import { maskSecrets } from "@tool-host/protocol";
import * as z from "zod";
import type { HostState } from "../state/host-state.ts";
import { planCall } from "./rules.ts";

/** A rule that lets one pairing run one line in one folder. */
export type Allowance = Required<Omit<Extract<Rule, { kind: "command" }>, "expiresAt">>;

/** What helps an owner to answer a question. None of it is told to the agent. */
export interface Explanation {
  /** The shared folder that the call is made in. */
  folder?: string;
  command?: string;
  /** Set if this rule would have let the call run unasked. */
  allowance?: Allowance;
  preview?: Preview;
}

const Command = z.object({ command: z.string().optional(), argv: z.array(z.string()).optional() });

export async function explain(state: HostState, question: Waiting): Promise<Explanation> {
  const { tool, target, terminal, arguments: input } = question;
  const [machineId, workspace] = target.split("/");
  const pairing = state.livePairings().find((each) => each.machineId === machineId);
  const folder = pairing?.workspaces.find(({ id }) => id === workspace)?.path;
  if (!pairing || folder === undefined) return {};
  if (tool === "WriteFile" || tool === "EditFile")
    return { folder, preview: await previewChange(folder, input) };
  if (tool !== "Exec") return { folder };

  const { argv, command = argv && posixLine(argv) } = Command.parse(input);
  if (command === undefined || terminal !== undefined) return { folder, command };
  // Words that are given one by one are judged as a line for sh.
  const { argv: _, ...rest } = input;
  const asLine = { ...rest, command, ...(argv && { shell: "/bin/sh" }) };
  const { effects, decideWith } = await planCall(state, tool, asLine, { pairing: machineId, workspace });
  const run = effects.find(isCommandEffect);
  // One click stands for one command, which can be read at a glance.
  if (run?.folder === undefined || readLine(run.line, run.shell).length !== 1) return { folder, command };
  // The rule would store the line, and so its secret.
  if (maskSecrets(run.line) !== run.line) return { folder, command };
  const allowance: Allowance = {
    kind: "command",
    match: run.line,
    decision: "allow",
    pairing: pairing.pairingId,
    exact: { folder: run.folder, shell: run.shell },
  };
  return { folder, command, allowance: decideWith(allowance).decision === "allow" ? allowance : undefined };
}
