import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { AgentProcess } from "@tool-host/agent";
import { createAgent } from "../../dist/index.js";
import { type Account, Machine } from "./machine.ts";
import { afterTest, scratch } from "./scratch.ts";

// What this process stores for a throwaway machine must not reach the developer's credential store.
process.env.TOOL_HOST_CREDENTIALS = "file";

/** An unpaired machine whose satellite runs. Its desktop is a script that notes what it is asked to open. */
export async function startSatellite(defer = afterTest, env = {}, account?: Account) {
  const bin = scratch({ "xdg-open": '#!/bin/sh\necho "$1" >> "$HOME/.opened"\n' }, defer);
  chmodSync(join(bin, "xdg-open"), 0o755);
  const owner = new Machine(defer, { PATH: bin + delimiter + process.env.PATH, ...env });
  owner.account = account;
  const tray = owner.start(["tray", "--no-open", "--json"]);
  const [, url] = await tray.says(/"url": "(.*)"/);
  const user = owner.env.HOME;

  /** The addresses that the desktop was asked to open. */
  const opened = () =>
    existsSync(join(user, ".opened")) ? readFileSync(join(user, ".opened"), "utf8").trim().split("\n") : [];

  return { owner, user, tray, url, opened, ...windowAt(url) };
}

/** The window's side of a satellite, given the address that `tray --json` prints. */
export function windowAt(url) {
  const { origin, hash } = new URL(url);
  const secret = hash.split("=")[1];

  /** A request as the window makes it. */
  async function ask(name, body = {}) {
    const headers = { origin, authorization: `Bearer ${secret}`, "content-type": "application/json" };
    return (
      await fetch(`${origin}/api/${name}`, { method: "POST", headers, body: JSON.stringify(body) })
    ).json();
  }
  const view = async () => (await ask("view", { after: -1, wait: false })).value.view;
  return { origin, secret, ask, view };
}

/** An agent's machine with a hub, and an invite from it for a machine called `box`. */
export async function startInviter(defer = afterTest) {
  const agent = new Machine(defer);
  const hub = await agent.startHub();
  const inviter = new AgentProcess({ home: agent.home, workspace: agent.root });
  defer(() => inviter.close());
  const invite = async (name, hours = 1) =>
    (await inviter.directory.invite({ name, hours, host: `127.0.0.1:${hub.port}` })).url;
  const link = await invite("box");

  /** A conversation that is connected to `box`, once its satellite is online. */
  async function connect(workspace = scratch()) {
    const library = await createAgent({ home: agent.home, workspace, onNotice: () => {} });
    afterTest(() => library.close());
    const talk = library.conversation();
    const connected = await talk.call("RemoteToolHost.Connect", { hostId: "box" });
    if (!connected.ok) throw new Error(connected.error.message);
    return talk;
  }
  return { agent, inviter, link, invite, connect };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** Clicks a button that allows something as soon as it takes clicks. Playwright alone would look again only half a second later. */
export async function allowWith(locator) {
  await locator.evaluate(async (element) => {
    while (element.ariaDisabled === "true") await new Promise((wake) => setTimeout(wake, 20));
  });
  await locator.click();
}
