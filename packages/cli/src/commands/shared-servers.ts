// The owner's half of `mcp-server`.
import { counted, type McpServerDefinition, type SharedServer } from "@tool-host/core";
import { messageOf, orUndefined, throwIfAborted } from "@tool-host/protocol";
import { loadHost } from "../roles.ts";
import { confirm, interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, notice, report, table, warn } from "../terminal/output.ts";

async function load() {
  const { host, state } = await loadHost();
  return { sharing: await host.serverSharing(state), list: () => host.sharedServers(state) };
}

const toolLines = ({ name, tools }: SharedServer) =>
  tools.flatMap((tool) => [
    `${name}/${tool.name}${tool.readOnly ? " (it says that it only reads)" : ""}`,
    ...tool.description.split(/\r?\n/).map((line) => `    ${line}`),
  ]);

const withheldLine = ({ name, withheld }: SharedServer) =>
  withheld.length > 0 &&
  `${name} has changed, so these are withheld: ${withheld.map((tool) => tool.name).join(", ")}. To see how: tool-host mcp-server accept ${name}`;

export async function share(definitions: McpServerDefinition[], flags: JsonFlag): Promise<void> {
  const { sharing, list } = await load();
  if (isInteractive()) notice("Starting it once, to list its tools.");
  const { added, warnings } = await sharing.share({ definitions }, interruption());
  for (const { en } of warnings) warn(en);
  const shared = list().filter(({ name }) => added.includes(name));
  report(flags, { added, shared }, [
    ...shared.map(
      ({ name, tools }) =>
        `${name} is shared, with ${counted(tools.length, "tool")}: ${tools.map((tool) => tool.name).join(", ")}`,
    ),
    added.length === 0
      ? "Nothing was shared."
      : "A shared server runs as you, outside any sandbox and whatever you have blocked. You are asked about each call, unless the mode or a rule decides: see tool-host policy mcp --help.",
  ]);
}

/** A damaged list of the host's does not hide the agent's own servers. */
function orWarning(list: () => SharedServer[]): SharedServer[] {
  try {
    return list();
  } catch (error) {
    warn(messageOf(error));
    process.exitCode = 1;
    return [];
  }
}

/** With `check`, each is started first. */
export async function listShared(check: AbortSignal | undefined) {
  const { host, state } = await loadHost();
  const problems = new Map<string, string>();
  if (check) {
    const { sharing, list } = await load();
    const checkOne = ({ name }: SharedServer) =>
      sharing.check(name, check).catch((error: unknown) => problems.set(name, messageOf(error)));
    await Promise.all((orUndefined(list) ?? []).map(checkOne));
    throwIfAborted(check);
  }
  const shared = orWarning(() => host.sharedServers(state)).map((server) => ({
    ...server,
    problem: problems.get(server.name),
  }));
  const rows = shared.map(({ name, server, values, tools }) => [
    name,
    server,
    values.join(", "),
    String(tools.length),
  ]);
  const lines = [
    ...(rows.length > 0 ? table([["SHARED", "SERVER", "VARIABLES OR HEADERS", "TOOLS"], ...rows]) : []),
    ...(check ? shared.map(({ name, problem }) => problem ?? `The shared ${name} works.`) : []),
    ...shared.map(withheldLine),
  ];
  return { shared, lines };
}

export async function show(name: string, flags: JsonFlag): Promise<void> {
  const { sharing, list } = await load();
  // It knows what to say of a name that is not shared.
  await sharing.review(name);
  for (const server of list().filter((each) => each.name === name))
    report(flags, server, [...toolLines(server), withheldLine(server)]);
}

/** Nothing is accepted unseen: either a person is asked below the changes, or their fingerprint is given. */
export async function accept(name: string, seen: string | undefined, flags: JsonFlag): Promise<void> {
  const { sharing } = await load();
  const { fingerprint, changes } = await sharing.review(name);
  if (changes.length === 0)
    return report(flags, { name, accepted: false, changes }, [
      `No change of ${name} is waiting. To look for one now: tool-host mcp-server list --check`,
    ]);
  if (seen === undefined) {
    report(
      flags,
      { name, accepted: false, fingerprint, changes },
      changes.flatMap((each) => [
        `${name}/${each.name} (${each.change})`,
        ...each.diff.split("\n").map((line) => `  ${line}`),
        "",
      ]),
    );
    const asks = isInteractive() && !flags.json;
    if (!asks || !(await confirm("Offer these tools to agents as they are now?"))) {
      notice(
        `They stay withheld. To accept exactly these changes: tool-host mcp-server accept ${name} ${fingerprint}`,
      );
      process.exitCode = 1;
      return;
    }
  }
  await sharing.accept(name, seen ?? fingerprint);
  report(flags, { name, accepted: true, changes }, [`The changes of ${name} are accepted.`]);
}

export async function unshare(name: string, flags: JsonFlag): Promise<void> {
  await (await load()).sharing.remove(name);
  report(flags, { name }, [
    `${name} is no longer shared. Its secrets are removed, and so are the rules that allowed it.`,
  ]);
}
