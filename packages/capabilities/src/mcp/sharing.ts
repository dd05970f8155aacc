import { homedir } from "node:os";
import {
  LeaseContext,
  type McpServerDefinition,
  type Rule,
  type ServerSharing,
  type ServersToShare,
  sharedPaths,
  type Words,
} from "@tool-host/core";
import { parseSettings } from "@tool-host/platform";
import { messageOf, randomId, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import {
  type Definition,
  definitionsIn,
  describeEndpoint,
  loadMcpClient,
  MAX_SHARED_TOOLS,
  splitMcpToolName,
  toDefinition,
} from "@tool-host/system";
import { findServers } from "./clients.ts";
import { mcpEffect, splitMatch } from "./effect.ts";
import * as events from "./events.ts";
import { definitionOf, forWorkspace } from "./launch.ts";
import { pinsOf } from "./pins.ts";
import { exposureOf, sourcesOf } from "./placement.ts";
import { fingerprintOf, reviewOf } from "./review.ts";
import { changesOf, named, secretsOf, type ServerStore, type StoredServer } from "./store.ts";

const refusal = (message: string, words: Words) =>
  new ToolHostError("InvalidInput", message).explained(words);

function requireFree(name: string, others: { name: string }[]): void {
  if (others.some((other) => other.name.toLowerCase() === name.toLowerCase()))
    throw refusal(
      `There is already a shared MCP server ${name}, so nothing was shared. To replace it, first run tool-host mcp-server remove ${name} --share.`,
      { en: `A program called ${name} is already shared.`, zh: `已经共享了名为 ${name} 的程序。` },
    );
}

function requireRoom(servers: StoredServer[]): void {
  if (servers.reduce((sum, { pins }) => sum + pins.length, 0) <= MAX_SHARED_TOOLS) return;
  const en = `A computer can share ${MAX_SHARED_TOOLS} tools in all. Stop sharing another program first.`;
  throw refusal(en, { en, zh: `一台电脑最多共享 ${MAX_SHARED_TOOLS} 个工具。请先停止共享其他程序。` });
}

/** An address, the JSON of one server, or that of a list of them. */
function readPasted(text: string, name: string): McpServerDefinition[] {
  // Clients' guides often give one entry without the braces around it.
  if (text.startsWith('"')) return readPasted(`{"mcpServers": {${text}\n}}`, name);
  if (!/^(\{|https?:\/\/)/i.test(text)) {
    const en =
      "Paste an address that begins with http, or the program's settings as JSON, with its command in them.";
    throw refusal(en, { en, zh: "请粘贴以 http 开头的地址，或含有启动命令的 JSON 设置。" });
  }
  try {
    if (!text.startsWith("{")) return [toDefinition(name, { url: text }, homedir())];
    const json = parseSettings(Buffer.from(text));
    const isOne = ["command", "url", "serverUrl", "httpUrl"].some((key) => key in Object(json));
    return isOne ? [toDefinition(name, json, homedir())] : definitionsIn(json, homedir()).definitions;
  } catch (error) {
    throw refusal(messageOf(error), {
      en: `That cannot be used. ${messageOf(error)}`,
      zh: `无法使用这些内容。请粘贴以 http 开头的地址或完整的 JSON 设置；名称只能含字母、数字、- 和 _。详情：${messageOf(error)}`,
    });
  }
}

const leftOutWarning = (name: string, tools: string[]): Words => ({
  en: `These tools of ${name} are left out, since they are too many, too large or oddly named: ${tools.join(", ")}`,
  zh: `${name} 的以下工具因数量过多、过大或名称异常而未被共享：${tools.join("、")}`,
});

/** What only the owner does: share a server, accept its changes, and stop. */
export class Sharing implements ServerSharing {
  constructor(private readonly store: ServerStore) {}

  list() {
    return this.store.list();
  }

  find() {
    const { servers, unreadable } = findServers();
    return Promise.resolve({ servers: servers.map(({ definition: _, ...shown }) => shown), unreadable });
  }

  async share(given: ServersToShare, signal?: AbortSignal) {
    const { store, folders } = this;
    const { credentials, audit } = store.host;
    const definitions = this.definitionsOf(given);
    for (const [at, { name }] of definitions.entries())
      requireFree(name, [...store.all(), ...definitions.slice(0, at)]);

    const [added, warnings, secrets] = [[] as StoredServer[], [] as Words[], new Map<string, string>()];
    const keep = (value: string) => {
      const stored = `mcp-server-${randomId(8)}`;
      secrets.set(stored, value);
      return stored;
    };
    const keepAll = (values: Record<string, string>) =>
      Object.fromEntries(Object.entries(values).map(([key, value]) => [key, keep(value)]));
    for (const definition of definitions) {
      const { name, endpoint, values, filter } = definition;
      const define = () => forWorkspace(definition, process.env, folders[0]);
      const { pins, leftOut } = await this.listTools(name, () => Promise.resolve(define()), signal);
      // A host that starts at login has other variables than this terminal, so they are kept as they were tried.
      const { workspaceFolder: _, userHome: __, ...variables } = define().filled ?? {};
      const server = {
        name,
        id: keep(JSON.stringify(endpoint)),
        type: endpoint.type,
        shown: describeEndpoint(endpoint),
        values: keepAll(values),
        variables: keepAll(variables),
        filter,
        sources: sourcesOf(define()),
        pins,
      };
      added.push(server);
      const exposure = exposureOf(server, store.host);
      if (exposure) warnings.push(exposure);
      if (leftOut.length > 0) warnings.push(leftOutWarning(name, leftOut));
    }
    try {
      for (const [stored, value] of secrets) await credentials.add(stored, value);
      await store.file.update(async ({ servers }) => {
        for (const { name } of added) requireFree(name, servers);
        requireRoom([...servers, ...added]);
        // What cannot be recorded is not shared.
        for (const { name: server, pins } of added)
          await audit.append(events.shared.of({ server, tools: pins.map(({ name }) => name) }));
        servers.push(...added);
      });
    } catch (error) {
      await credentials.delete(...secrets.keys());
      throw error;
    }
    return { added: added.map(({ name }) => name), warnings };
  }

  async check(name: string, signal?: AbortSignal): Promise<void> {
    const { store } = this;
    const server = named(store.all(), name);
    const { pins } = await this.listTools(
      name,
      () => definitionOf(store.host, server, this.folders[0]),
      signal,
    );
    await store.noteSeen(server.id, pins);
  }

  review(name: string) {
    return Promise.resolve(reviewOf(named(this.store.all(), name)));
  }

  async accept(name: string, fingerprint: string): Promise<void> {
    await this.store.file.update(async ({ servers }) => {
      const server = named(servers, name);
      if (!server.seen || fingerprintOf(server) !== fingerprint)
        throw refusal(
          `Those are not the changes that ${name} has now, so nothing was accepted. See them with tool-host mcp-server accept ${name}.`,
          {
            en: "Its tools have changed again, so nothing was accepted. Close this, and look at the changes anew.",
            zh: "它的工具又有变动，因此没有接受任何内容。请关闭后重新查看变动。",
          },
        );
      const tools = changesOf(server).map((change) => change.name);
      [server.pins, server.seen] = [server.seen, undefined];
      requireRoom(servers);
      await this.store.host.audit.append(events.accepted.of({ server: name, tools }));
    });
  }

  async remove(name: string): Promise<void> {
    const { file, host } = this.store;
    const removed = await file.update(({ servers }) =>
      servers.splice(servers.indexOf(named(servers, name)), 1),
    );
    const unrecorded = await host.audit.tryAppend(events.removed.of({ server: name }));
    if (unrecorded !== undefined) host.notify(`This was not recorded: ${unrecorded}`);
    await host.credentials.delete(...removed.flatMap(secretsOf));
  }

  isAbout({ kind, match }: Rule, name: string): boolean {
    const parts =
      kind === mcpEffect.kind ? splitMatch(match) : kind === "tool" ? splitMcpToolName(match) : undefined;
    return parts?.server.toLowerCase() === name.toLowerCase();
  }

  private get folders(): string[] {
    return sharedPaths(this.store.host);
  }

  private definitionsOf(given: ServersToShare): McpServerDefinition[] {
    if ("definitions" in given) return given.definitions;
    if ("pasted" in given) return readPasted(given.pasted.trim(), given.name.trim());
    const found = findServers().servers.find(({ id }) => id === given.found)?.definition;
    if (found) return [found];
    const en = "Its settings have changed since they were listed. Close this, and pick it again.";
    throw refusal(en, { en, zh: "它的设置在列出之后有了变动。请关闭后重新选择。" });
  }

  /** Starts a server, calls none of its tools, and ends it. */
  private async listTools(
    name: string,
    define: () => Promise<Definition>,
    closed = new AbortController().signal,
  ) {
    const { folder: workspace, leasesFolder, config } = this.store.host;
    const { McpClient } = await loadMcpClient();
    const lease = new LeaseContext({ workspace, leasesFolder, config });
    let listed = pinsOf([], String);
    const client = new McpClient({
      lease,
      closed,
      define,
      onTools: (...given) => void (listed = pinsOf(...given)),
    });
    try {
      await client.upToDate();
      return listed;
    } catch (error) {
      throwIfAborted(closed);
      const why = messageOf(error);
      throw new ToolHostError("McpServerFailed", `The MCP server ${name} cannot be used: ${why}`).explained({
        en: `${name} could not be started or reached. Check that it is installed, or running. The cause: ${why}`,
        zh: `无法启动或连上 ${name}。请确认它已安装或正在运行。原因：${why}`,
      });
    } finally {
      await client.close();
      await lease.close();
    }
  }
}
