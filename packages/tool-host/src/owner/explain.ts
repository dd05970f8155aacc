import { type Card, readLine, type Rule, type Waiting } from "@tool-host/core";
import { maskSecrets } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";

/** What the host's state adds to a question's card. None of it is told to the agent. */
export interface Explanation {
  /** The shared folder that the call is made in. */
  folder?: string;
  /** A rule for this one line, folder and pairing. Set if it would have let the call run unasked. */
  allowance?: Rule;
}

export function explain(state: HostState, { target, terminal }: Waiting, card: Card): Explanation {
  const [machineId, workspace] = target.split("/");
  const pairing = state.livePairings().find((each) => each.machineId === machineId);
  const folder = pairing?.workspaces.find(({ id }) => id === workspace)?.path;
  if (!pairing || folder === undefined) return {};
  const { command } = card;
  if (command?.folder === undefined || terminal !== undefined) return { folder };
  // One click stands for one command, which can be read at a glance.
  if (readLine(command.line, command.shell).length !== 1) return { folder };
  // The rule would store the line, and so its secret.
  if (maskSecrets(command.line) !== command.line) return { folder };
  const allowance: Rule = {
    kind: "command",
    match: command.line,
    decision: "allow",
    pairing: pairing.pairingId,
    exact: { folder: command.folder, shell: command.shell },
  };
  return { folder, allowance: card.isAllowedBy?.(allowance) ? allowance : undefined };
}
