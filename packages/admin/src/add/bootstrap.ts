// Gets the program onto a machine that has only a shell and its usual tools. Each step is one line for that shell.
import { posix } from "node:path";
import type { Added, RemoteShell } from "@tool-host/agent";
import { posixLine } from "@tool-host/core";
import { SHARED_TYPES, VERSION } from "@tool-host/platform";
import {
  orUndefined,
  randomId,
  SHELL_MARK,
  ToolHostError,
  unlessAborted,
  visible,
  within,
} from "@tool-host/protocol";
import * as z from "zod";
import { MARK } from "../install/layout.ts";
import { isSelfContained, isSupportedNode } from "../parts/node-runtime.ts";
import { isOlder } from "../parts/program.ts";
import { INSTALLER_ROLE } from "./messages.ts";
import type { Upload, Uploads } from "./uploads.ts";

/** For a step that may wait on a slow disk. */
export const STEP_MS = 300_000;
const STALL_MS = 60_000;
const PIECE_BYTES = 1024 * 1024;
const PROGRESS_MS = 3_000;

const TARGET_OF: Record<string, string | undefined> = {
  "Linux x86_64": "linux-x64",
  "Linux aarch64": "linux-arm64",
  "Darwin x86_64": "darwin-x64",
  "Darwin arm64": "darwin-arm64",
};

const quoted = (word: string) => posixLine(["", word]).slice("'' ".length);

/** The mark is put together there, so that a terminal's echo of this line does not pass for an answer. */
const FUNCTIONS = [
  `say() { printf '%s%s%s\\n' ${SHELL_MARK.slice(0, 2)} ${SHELL_MARK.slice(2)} "$*"; }`,
  "has() { command -v $1 >/dev/null; }",
  "sum() { if has sha256sum; then sha256sum; else shasum -a 256; fi; }",
];

const FACTS = {
  system: "$(uname -sm)",
  terminal: "$(test -t 0 && echo yes)",
  missing:
    '$(for p in cat head tar gzip cp mv rm; do has $p || printf "$p "; done; has sha256sum || has shasum || echo sha256sum)',
  musl: "$(case $(ldd --version 2>&1) in *musl*) echo yes;; esac)",
  home: "$HOME",
  data: "$XDG_DATA_HOME",
  disk: '$(stat -f -c %t "$HOME" 2>/dev/null)',
};
type Facts = Record<keyof typeof FACTS, string>;

const NODE_FACTS =
  "JSON.stringify({...process.config, version: process.version, path: process.execPath, target: process.platform + '-' + process.arch})";
const NodeFacts = z.object({
  variables: z.looseObject({}),
  version: z.string(),
  path: z.string(),
  target: z.string(),
});
const Installed = z.object({ version: z.string(), target: z.string(), build: z.string().optional() });

const parsed = <T>(schema: z.ZodType<T>, text: string) => orUndefined(() => schema.parse(JSON.parse(text)));

function targetOf({ system, terminal, missing, musl, home }: Facts): string {
  const unfit = (problem: string) => new ToolHostError("InvalidInput", problem);
  const target = TARGET_OF[system];
  if (terminal) throw unfit("The command gives a terminal, which would garble the upload. Leave out its -t.");
  if (target === undefined || musl)
    throw unfit(
      `Its system, ${visible(system.slice(0, 80))}${musl && " with musl"}, is not supported. add needs Linux with glibc, or macOS, on x64 or arm64. Windows pairs with tool-host invite.`,
    );
  if (missing)
    throw unfit(`It lacks these programs: ${visible(missing.trim().slice(0, 80))}. Install them there.`);
  if (!/^\/[^\p{Cc}]+$/u.test(home)) throw unfit("Its user has no home folder. Set HOME there.");
  return target;
}

/** Waits until the command has a shell, and finds out about its system. */
export async function probe(shell: RemoteShell, timeoutMs: number, signal: AbortSignal): Promise<Facts> {
  const sayings = Object.values(FACTS).map((fact) => `say "${fact}"`);
  void shell.send(`${[...FUNCTIONS, ...sayings].join("; ")}\n`);
  const facts = { ...FACTS };
  for (const name of Object.keys(FACTS) as (keyof Facts)[])
    facts[name] = await shell.hearText(timeoutMs, signal);
  return facts;
}

export class Bootstrap {
  /** The installation's folder. */
  readonly root: string;
  private readonly target: string;
  /** Set where machines share a home folder, as in a lab. Each then needs a program and a state of its own. */
  private readonly ownHome: string | undefined;
  private readonly knownHome: string | undefined;

  constructor(
    private readonly shell: RemoteShell,
    facts: Facts,
    machine: { name: string; added?: Added },
    private readonly terms: { uploads: Uploads; signal: AbortSignal; say: (news: string) => void },
  ) {
    const { home, data, disk } = facts;
    this.target = targetOf(facts);
    const usual = this.target.startsWith("darwin") ? "Library/Application Support" : ".local/share";
    const folder = this.target.startsWith("linux") && data.startsWith("/") ? data : posix.join(home, usual);
    const own = SHARED_TYPES.includes(parseInt(disk, 16))
      ? machine.name.replace(/[^\w-]/g, (each) => `.${each.charCodeAt(0)}`)
      : undefined;
    const root = posix.join(folder, own === undefined ? "" : `tool-host-machines/${own}`, "tool-host");
    this.ownHome = own && posix.join(home, ".tool-host/machines", own);
    // The same command may lead to another user by now.
    const { added } = machine;
    const isSameUser =
      added && [`${folder}/`, `${home}/`].some((each) => added.root.startsWith(posix.normalize(each)));
    [this.root, this.knownHome] = isSameUser ? [added.root, added.home] : [root, undefined];
  }

  /** Uploads what the machine lacks, and runs the installer in the shell's place. */
  async startInstaller(): Promise<void> {
    const { root, target, terms } = this;
    const [stored = "", ownNode = "", systemNode = ""] = await this.ask(
      3,
      `root=${quoted(root)}`,
      `{ "$root/current/node" "$root/current/dist/cli.js" --version && read -r installed <"$root/current/${MARK}"; } >/dev/null 2>&1 </dev/null`,
      'say "$installed"',
      `for node in "$root/current/node" node; do say "$("$node" -p ${quoted(NODE_FACTS)} 2>/dev/null </dev/null)"; done`,
    );
    const installed = parsed(Installed, stored);
    if (installed && isOlder(VERSION, installed.version))
      throw new ToolHostError(
        "ProtocolMismatch",
        `It has tool-host ${visible(installed.version)}, which is newer than this ${VERSION}. Upgrade this machine first.`,
      );
    const isCurrent = installed?.build === terms.uploads.build && installed.target === target;
    // A Node that came with an earlier upload is kept only while this machine has no newer one.
    const nodes = [ownNode, systemNode].map((text) => parsed(NodeFacts, text));
    const node = nodes.find(
      (each, at) =>
        each?.target === target &&
        isSelfContained(each.variables) &&
        (at === 0 ? !isOlder(each.version, process.version) : isSupportedNode(each.version)),
    );
    const folder = isCurrent ? `${root}/current` : await this.upload(node?.path);
    const home = this.knownHome === undefined ? [] : ["env", `TOOL_HOST_HOME=${this.knownHome}`];
    const words = [...home, `${folder}/node`, `${folder}/dist/cli.js`, INSTALLER_ROLE, this.ownHome ?? ""];
    await this.shell.send(`${posixLine(words)} && new=; exit\n`);
  }

  /** Resolves to the new version's folder, which the shell removes again unless the installer succeeds. */
  private async upload(nodePath: string | undefined): Promise<string> {
    const { target, terms } = this;
    const program = terms.uploads.program(target);
    const [copied] = await this.ask(
      1,
      // What a killed shell has left.
      'for new in "$root"/upload.*; do kill -0 "${new##*.}" 2>/dev/null || rm -rf "$new"; done',
      'new="$root/upload.$$"',
      `trap 'test -z "$new" || test "$new" -ef "$root/current" || rm -rf "$new"; rmdir "$root/versions" "$root" 2>/dev/null' EXIT`,
      "trap 'exit 1' HUP INT PIPE TERM",
      'rm -rf "$new"',
      '(umask 077; LC_ALL=C mkdir -p "$new" "$root/versions") || exit 1',
      nodePath === undefined
        ? "say"
        : `say "$(cp ${quoted(nodePath)} "$new/node" && "$new/node" -v </dev/null || rm -f "$new/node")"`,
    );
    const node = copied ? undefined : terms.uploads.node(target);
    await this.send("tool-host", await unlessAborted(program, terms.signal));
    if (node) await this.send("Node", await unlessAborted(node, terms.signal));
    const folder = `${this.root}/versions/${VERSION}-${randomId(4)}`;
    const [complaint = ""] = await this.ask(
      1,
      `mv "$new" ${quoted(folder)} || exit 1`,
      `new=${quoted(folder)}`,
      'say $("$new/node" "$new/dist/cli.js" --version 2>&1 >/dev/null </dev/null && exit; echo "(status $?)")',
    );
    if (!complaint.endsWith(")")) return folder;
    throw new ToolHostError(
      "FileIoError",
      `tool-host does not run there: ${visible(complaint.slice(0, 400))}. Linux needs glibc 2.28 or later, and a home folder that allows programs.`,
    );
  }

  private async send(what: string, { bytes, sha256 }: Upload): Promise<void> {
    const [{ shell }, { signal, say }] = [this, this.terms];
    say(`Uploading ${what}: ${Math.ceil(bytes.length / 1e6)} MB.`);
    // The shell must end with `head`, or it would run the rest of the bytes.
    await this.ask(
      1,
      "say",
      `LC_ALL=C head -c ${bytes.length} >"$new/part" || exit 1`,
      'say "$(sum <"$new/part")"',
    );
    for (let [at, toldAt] = [0, performance.now()]; at < bytes.length; at += PIECE_BYTES) {
      const sent = shell.send(bytes.subarray(at, at + PIECE_BYTES)).then(() => true);
      if (!(await within(STALL_MS, unlessAborted(sent, signal))))
        throw new ToolHostError("HostOffline", "The upload has stalled. Check the network, and try again.");
      if (performance.now() - toldAt < PROGRESS_MS) continue;
      toldAt = performance.now();
      say(`Uploading ${what}: ${Math.floor((100 * at) / bytes.length)}%.`);
    }
    if (!(await shell.hearText(STEP_MS, signal)).startsWith(sha256))
      throw new ToolHostError(
        "ChecksumMismatch",
        "The upload arrived changed, and was not used. The command must pass bytes on as they are.",
      );
    await this.ask(
      1,
      'LC_ALL=C tar -xmzf "$new/part" -C "$new" </dev/null && rm "$new/part" || exit 1',
      "say",
    );
  }

  private async ask(answers: number, ...commands: string[]): Promise<string[]> {
    void this.shell.send(`${commands.join("; ")}\n`);
    const heard = [];
    while (heard.length < answers) heard.push(await this.shell.hearText(STEP_MS, this.terms.signal));
    return heard;
  }
}
