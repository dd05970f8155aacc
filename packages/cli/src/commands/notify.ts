import type { HostOverview } from "@tool-host/host";
import { decodeSettings } from "@tool-host/platform";
import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { readStdin } from "../terminal/input.ts";
import { hideArguments } from "../terminal/invoker.ts";
import { type JsonFlag, notice, print, report, warn } from "../terminal/output.ts";

async function loadPhone() {
  const { host, state } = await loadHost();
  return { phone: await host.loadPhone(), state };
}

/** One line of `status` and `notify list`. It never has the topic. */
export function describePhone({ phone, serving }: HostOverview): string | undefined {
  if (!phone) return undefined;
  const { server, online, problem } = phone;
  const idle = serving ? "connecting" : "nothing is sent until tool-host serve or tray runs";
  return `Phone${server === undefined ? "" : `, through ${server}`}: ${problem?.en ?? (online ? "online" : idle)}`;
}

/** Black on white, whatever the terminal's own colours: not every camera reads the reverse. */
async function showQrCode(link: string): Promise<void> {
  const { renderUnicodeCompact } = await import("uqr");
  const rows = renderUnicodeCompact(link, { border: 2 }).split("\n");
  process.stdout.write(rows.map((row) => `\x1b[97;40m${row}\x1b[0m\n`).join(""));
}

async function add(typed: string, flags: JsonFlag): Promise<void> {
  hideArguments("notify add");
  const { phone, state } = await loadPhone();
  const address = phone.readAddress(typed === "-" ? decodeSettings(await readStdin()) : typed);
  if (typed !== "-" && address.login !== undefined)
    warn("your shell's history may now hold that login. Give - in place of the URL to read it from stdin.");
  notice(
    `Questions will go through ${address.server}, with their commands, file names and sites. Whoever can read the topic, that server included, can answer them, so keep it secret.`,
  );
  const { server, topic, web, app, replaced } = await phone.addPhone(state, address);
  report(flags, { server, topic, url: web, appUrl: app, replaced }, [
    replaced !== undefined && `The earlier topic, on ${replaced}, gets no more questions.`,
    "Added. In the ntfy app on your phone, subscribe to this topic, where a test message waits:",
    `  ${web}`,
  ]);
  if (flags.json || !process.stdout.isTTY) return;
  print("On Android, scan this code:");
  await showQrCode(app);
}

async function list(flags: JsonFlag): Promise<void> {
  const { host, state } = await loadHost();
  const status = await host.hostStatus(state);
  report(flags, { phones: status.phone ? [status.phone] : [] }, [
    describePhone(status) ?? "No phone is set up. See tool-host notify add --help.",
  ]);
}

export function declareNotify(program: Command): void {
  const notify = command(program, "notify", "Send questions to your phone too, through ntfy", "list");
  dataCommand(
    notify,
    "add <url>",
    "Use a new topic on this ntfy server, or this topic, in place of any other (- reads the URL from stdin)",
    "https://ntfy.sh",
  ).action(add);
  dataCommand(notify, "test", "Send a test message").action(async (flags: JsonFlag) => {
    const { phone, state } = await loadPhone();
    const server = await phone.testPhone(state);
    report(flags, { server }, [`Sent through ${server}. It should be on your phone now.`]);
  });
  dataCommand(notify, "list", "Show the server, and whether it is reached").action(list);
  dataCommand(notify, "remove", "Stop sending questions, and forget the topic").action(
    async (flags: JsonFlag) => {
      const { phone, state } = await loadPhone();
      const removed = await phone.removePhone(state);
      report(flags, { removed: removed !== undefined, ...removed }, [
        removed ? "Removed. No button on the phone works any more." : "No phone was set up.",
      ]);
    },
  );
}
