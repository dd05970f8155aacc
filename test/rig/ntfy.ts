import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { join } from "node:path";
import { expect, type TestContext } from "vitest";
import { listenOnLoopback } from "./faulty-proxy.ts";
import { needs } from "./programs.ts";
import { afterTest, type Defer, scratch } from "./scratch.ts";

/** A real ntfy server on loopback. It keeps its messages in memory, and knows no other server. */
export async function startNtfy(context: TestContext, settings: object = {}, defer: Defer = afterTest) {
  const [program, holder] = [needs(context, "ntfy"), net.createServer()];
  const port = await listenOnLoopback(holder, defer);
  await once(holder.close(), "close");
  const config = {
    "listen-http": `127.0.0.1:${port}`,
    "visitor-request-limit-burst": 10_000,
    "web-root": "disable",
    ...settings,
  };
  const file = join(scratch({ "server.yml": JSON.stringify(config) }, defer), "server.yml");
  const url = `http://127.0.0.1:${port}`;
  let stop = async () => {};

  async function start() {
    const child = spawn(program, ["serve", "--config", file], { env: {}, stdio: "ignore" });
    const exited = once(child, "close");
    stop = async () => void (child.kill("SIGKILL"), await exited);
    await expect.poll(() => fetch(`${url}/v1/health`).then(({ ok }) => ok, String)).toBe(true);
  }
  defer(() => stop());
  await start();

  /** Runs one of its commands for users and their access. */
  const manage = ([noun, ...rest]: string[], env = {}) =>
    execFileSync(program, [noun, "--config", file, ...rest], { env, stdio: "pipe" });

  /** A phone that subscribes to `topic`. */
  function phone(topic: string, headers = {}) {
    const events = async () => {
      const text = await (await fetch(`${url}/${topic}/json?poll=1`, { headers })).text();
      return text.split("\n").flatMap((line) => (line === "" ? [] : [JSON.parse(line)]));
    };
    /** The questions that it shows: the last of each sequence, unless that was deleted. */
    const shown = async () => {
      const latest = new Map((await events()).map((event) => [event.sequence_id ?? event.id, event]));
      return [...latest.values()].filter(({ actions }) => actions);
    };
    /** Waits for the question whose text has `words`. */
    const question = async (words: string) => {
      const find = async () => (await shown()).find(({ message }) => message.includes(words));
      await expect.poll(find).toBeDefined();
      return find();
    };
    return { events, shown, question };
  }
  return { url, port, start, stop: () => stop(), manage, phone };
}

export const labelsOf = ({ actions }) => actions.map(({ label }) => label);

export const buttonOf = ({ actions }, label: string) => actions.find((action) => action.label === label);

/** Presses a button as ntfy's apps do: by the request that the message itself spells out. */
export async function press({ action, url, method = "POST", headers, body }) {
  expect(action).toBe("http");
  expect(new URL(url).hostname).toBe("127.0.0.1");
  expect((await fetch(url, { method, headers, body })).status).toBe(200);
}
