// What is said over a command's stdin and stdout, where a login script may have printed anything before.
import * as z from "zod";
import { WireFailure } from "./decode.ts";
import { toFailure } from "./errors.ts";
import { Revocation } from "./pairing.ts";

/** Comes before each line of JSON that is meant for the agent's side. */
export const SHELL_MARK = "@@tool-host@@";

export const markedLine = (value: object) => `${SHELL_MARK}${JSON.stringify(value)}\n`;

/** Any marked line may be this, in place of what was expected. */
export const MarkedFailure = z.object({ error: WireFailure });

export const markedFailure = (error: unknown) => markedLine({ error: toFailure(error) });

/** A bridge's one line. After a `status`, its input and output are the channel. */
export const BridgeGreeting = z.union([
  z.object({ status: z.string().max(32_768) }),
  z.object({ revocation: Revocation }),
]);
export type BridgeGreeting = z.infer<typeof BridgeGreeting>;
