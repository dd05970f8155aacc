// The tool that a model calls. It runs one half of a transfer on each machine, and joins the two by a pipe.
import { basename, join, win32 } from "node:path";
import { type AgentContext, defineAgentTool, describeFiles, type Place, PlacedError } from "@tool-host/core";
import { type Failure, toFailure, ToolHostError, visible } from "@tool-host/protocol";
import * as z from "zod";
import { isFar } from "./compression.ts";
import { type Side, TRANSFER_TOOL, VERSION } from "./half.ts";
import { causeOf, type Half, runHalves } from "./join.ts";
import { receiveHalf } from "./receive.ts";
import { sendHalf } from "./send.ts";

const TransferInput = z.object({
  direction: z
    .enum(["upload", "download"])
    .describe("upload copies from the local machine to the remote one"),
  localPath: z.string().min(1).describe("The file or folder on the local machine"),
  remotePath: z.string().min(1).describe("The file or folder on the remote machine"),
  overwrite: z.boolean().optional().describe("Replace files that differ"),
  exclude: z.array(z.string()).optional().describe("Globs to leave out, such as node_modules or *.log"),
  gitignore: z.boolean().optional().describe("Leave out .git and what .gitignore files match"),
  names: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe("Copy only these entries of the source folder"),
  links: z.boolean().optional().describe("Copy links as links, but for those that lead out of the folder"),
  delete: z.boolean().optional().describe("Delete what the source folder lacks, unless it is left out"),
  dryRun: z.boolean().optional().describe("Check everything and say what would be copied, but copy nothing"),
  checksum: z
    .boolean()
    .optional()
    .describe("Read every file again, in case one changed without a trace in its times. It is slower"),
  target: z
    .string()
    .min(1)
    .optional()
    .describe('"MACHINE/WORKSPACE", or several: "a,b,@TAG". Default: the connected machine'),
  from: z
    .string()
    .min(1)
    .optional()
    .describe("For upload: another remote machine, in place of the local one"),
});
type TransferInput = z.infer<typeof TransferInput>;

export const HALVES = {
  host: { send: sendHalf("host"), receive: receiveHalf("host") },
  agent: { send: sendHalf("agent"), receive: receiveHalf("agent") },
};

/** Such as `dir/` or `.`, which no file could be called. */
const NAMES_FOLDER = /[/\\]$|(^|[/\\])\.\.?$|^~$/;

/** The call that one side makes of a transfer. The two are joined by a pipe, and each is judged where it runs. */
export function halfOf(
  side: Side,
  transfer: TransferInput,
  place?: Pick<Place, "target" | "roundTripMs">,
): Half {
  const {
    direction,
    localPath,
    remotePath,
    overwrite = false,
    exclude = [],
    dryRun = false,
    from,
  } = transfer;
  const { target = "", roundTripMs = 0 } = place ?? {};
  const ends = side === "host" ? { path: remotePath } : { path: localPath, peer: `${target}:${remotePath}` };
  const { checksum, gitignore, names, links } = transfer;
  const chosen = Object.entries({ checksum, gitignore, names, links, delete: transfer.delete }).filter(
    ([, is]) => is,
  );
  const common = { ...ends, version: VERSION, ...Object.fromEntries(chosen) };
  const halves = HALVES[from === undefined ? side : "host"];
  if ((direction === "upload") === (side === "agent"))
    return { tool: halves.send, input: { ...common, exclude, compress: isFar(roundTripMs) } };
  const source = side === "host" ? localPath : remotePath;
  const name = side === "host" && from === undefined ? basename(source) : win32.basename(source);
  const into = NAMES_FOLDER.test(ends.path) && { name };
  return {
    tool: halves.receive,
    input: { ...common, overwrite, dryRun, ...into, ...(transfer.delete && { exclude }) },
  };
}

/** One of several machines downloads into its own `folder` below `localPath`, under the name that the source has there. */
function ownArguments({ direction, localPath, remotePath, names }: TransferInput, folder: string) {
  if (direction === "upload") return {};
  const last = remotePath.split(/[/\\]/).findLast(Boolean) ?? "";
  return { localPath: join(localPath, folder, names || /^(\.+|~|\w:)$/.test(last) ? "" : last) };
}

const Counts = z.object({ files: z.number(), bytes: z.number(), skipped: z.number() });
const NOTHING_DONE = { files: 0, bytes: 0, skipped: 0 };

export const transferTool = defineAgentTool({
  name: TRANSFER_TOOL,
  description:
    "Copy a file or folder between the local machine and a remote one, at any size, with every file verified. " +
    "Paths name the exact destination, but a file goes into one that ends in a slash. Folders merge, identical files are " +
    "skipped, and a file that differs needs overwrite. After a failure, the same call finishes the job.",
  group: "transfer",
  input: TransferInput,
  hostCall: (input) => halfOf("host", input),
  localPart: ({ direction, localPath: path, from }) =>
    from !== undefined
      ? undefined
      : {
          fields: { path },
          ...(direction === "upload"
            ? { code: "upload", en: `Copy ${path} from this machine`, zh: `从这台电脑复制 ${path}` }
            : { code: "download", en: `Write ${path} on this machine`, zh: `在这台电脑上写入 ${path}` }),
        },
  readOnly: false,
  admitsItself: true,
  fansOut: { ownArguments, incidental: ["peer", "compress"] },

  async run(input, context) {
    const { near, far } = await endsOf(input, context);
    if (near) await context.admit(near);
    await context.admit(far);
    const link = { target: far.target, roundTripMs: Math.max(far.roundTripMs ?? 0, near?.roundTripMs ?? 0) };
    const uploading = input.direction === "upload";
    const halves = { here: halfOf("agent", input, link), there: halfOf("host", input, link), uploading };
    const ran = await runHalves(halves, { near, far }, context);
    const [sent, received] = uploading ? [ran.here, ran.there] : [ran.there, ran.here];
    const [{ target, label }, nearLabel] = [far, near?.label ?? "local"];
    if (received.ok && sent.ok && sent.data.withheld === true) {
      const note = withheldNote(uploading ? nearLabel : label);
      return { text: `${received.text}\n${note}`, data: { ...received.data, withheld: true }, target };
    }
    if (received.ok) return { ...received, target };
    const { cause, isHere } = causeOf(ran, received.error, context.signal);
    throw new PlacedError(
      target,
      withTally(cause, isHere ? nearLabel : label, received.error.detail, ran.latest?.detail),
    );
  },
});

const withheldNote = (where: string) =>
  `This is not all of the source: ${where} withheld what its policy denies. Only that machine's owner can change that.`;

/** `near` is the machine that takes the local one's part, if any. */
async function endsOf(
  { target, from, direction }: TransferInput,
  { route, signal, requireLocal, intended }: AgentContext,
) {
  try {
    if (from === undefined) requireLocal("A transfer");
    else if (direction !== "upload" || from === "local")
      throw new ToolHostError(
        "InvalidInput",
        "from names a remote machine to upload from. Leave it out for the local one.",
      );
    if (target === "local")
      throw new ToolHostError(
        "InvalidInput",
        "A transfer's target is the remote machine. Name one, or leave target out.",
      );
    const far = await route.resolve(target ?? "remote", signal, intended);
    return { far, near: from === undefined ? undefined : await route.resolve(from, signal) };
  } catch (error) {
    if (!(error instanceof ToolHostError)) throw error;
    const failure = { ...toFailure(error), detail: { ...error.detail, ...NOTHING_DONE } };
    throw error instanceof PlacedError ? new PlacedError(error.target, failure) : ToolHostError.from(failure);
  }
}

/** The receiver's own count is exact. Without it, as when its machine died, its last report is the least that is done. */
function withTally(cause: Failure, where: string, ...counts: unknown[]): Failure {
  const tally = counts.map((count) => Counts.safeParse(count).data).find(Boolean) ?? NOTHING_DONE;
  const done =
    tally.files > 0
      ? ` ${describeFiles(tally.files, tally.bytes)} arrived whole, and the same transfer again skips those.`
      : "";
  // Unlike other calls, a transfer is safe to repeat whatever became of it.
  const lost =
    "The link or the host was lost before the transfer ended. Each file is whole or untouched, so run it again.";
  const message = cause.code === "RemoteOutcomeUnknown" ? lost : visible(cause.message);
  return { ...cause, message: `${where}: ${message}${done}`, detail: { ...cause.detail, ...tally } };
}
