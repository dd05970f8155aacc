// Finding the browser that is installed, and starting it so that its only way out is the proxy.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isWithin, realPath } from "@tool-host/core";
import { type Config, displayVariables, hasDesktop, makePrivateFolder, REINSTALL } from "@tool-host/platform";
import { messageOf, ToolHostError, visible } from "@tool-host/protocol";
import { commandEnvironment, findProgram } from "@tool-host/system";
import type { BrowserContext } from "playwright-core";
import { browserHeadless, browserProgram } from "./settings.ts";

const START_MS = 60_000;
export const VIEWPORT = { width: 1280, height: 800 };

/** It has no window, and starts in half the time. */
const SHELL = /headless.shell/;
const NAMES =
  "google-chrome google-chrome-stable chromium chromium-browser microsoft-edge microsoft-edge-stable".split(
    " ",
  );

function usualPlaces(env: Record<string, string>): string[] {
  if (process.platform === "darwin")
    return ["Google Chrome", "Microsoft Edge", "Chromium"].flatMap((name) =>
      ["", "~"].map((home) => `${home}/Applications/${name}.app/Contents/MacOS/${name}`),
    );
  if (process.platform !== "win32") return NAMES;
  const folders = [env.PROGRAMFILES, env["PROGRAMFILES(X86)"], env.LOCALAPPDATA];
  return [
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
  ].flatMap((path) => folders.flatMap((folder) => (folder ? join(folder, path) : [])));
}

export interface Installed {
  program: string;
  env: Record<string, string>;
  /** It gets a window on the owner's desktop. */
  isShown: boolean;
}

/** No program in one of the `shared` folders counts, since the agent could have put it there. */
export async function findBrowser(config: Config, shared: string[], mayShow = true): Promise<Installed> {
  const [env, chosen] = [await commandEnvironment(config), config.get(browserProgram)];
  const wantsWindow = mayShow && hasDesktop() && !config.get(browserHeadless);
  const shells = ["chromium-headless-shell", "chrome-headless-shell"];
  const usual = wantsWindow ? [...usualPlaces(env), ...shells] : [...shells, ...usualPlaces(env)];
  const program = (chosen ? [chosen] : usual)
    .flatMap((name) => findProgram(name, "/", env) ?? [])
    .find(
      (path) =>
        chosen || !shared.some((folder) => isWithin(folder, path) || isWithin(folder, realPath(path))),
    );
  if (program === undefined)
    throw new ToolHostError(
      "BrowserFailed",
      chosen
        ? `There is no program at ${visible(chosen)}. The machine's owner can correct the setting browser.program.`
        : "No Chrome, Edge or Chromium was found. The machine's owner can install one, or name it in the setting browser.program.",
    );
  const isShown = wantsWindow && !SHELL.test(program);
  return { program, env: { ...env, ...(isShown && displayVariables()) }, isShown };
}

/** Chromium refuses to start as root with its own sandbox on. */
export const isRoot = () => process.getuid?.() === 0;

const PREFERENCES = {
  webrtc: { ip_handling_policy: "disable_non_proxied_udp" },
  // 2: never connect or fetch ahead.
  net: { network_prediction_options: 2 },
  credentials_enable_service: false,
  autofill: { profile_enabled: false, credit_card_enabled: false },
  translate: { enabled: false },
  // So that a PDF can be saved and then read.
  plugins: { always_open_pdf_externally: true },
};

const SWITCHES = [
  "--proxy-bypass-list=<-loopback>",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--disable-quic",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--deny-permission-prompts",
  "--mute-audio",
];

/** All that the browser writes goes into `folder`. It is driven over a pipe, so it opens no port and ends when this process does. */
export async function startBrowser(
  { program, env, isShown }: Installed,
  folder: string,
  proxy: string,
): Promise<BrowserContext> {
  const { chromium } = await import("playwright-core").catch(() => {
    throw new ToolHostError("BrowserFailed", `The library that drives the browser is missing. ${REINSTALL}`);
  });
  const data = join(makePrivateFolder(folder), "data");
  mkdirSync(join(data, "Default"), { recursive: true });
  writeFileSync(join(data, "Default/Preferences"), JSON.stringify(PREFERENCES));
  try {
    return await chromium.launchPersistentContext(data, {
      executablePath: program,
      env,
      headless: !isShown,
      viewport: isShown ? null : VIEWPORT,
      chromiumSandbox: !isRoot(),
      args: [`--proxy-server=${proxy}`, ...SWITCHES],
      artifactsDir: makePrivateFolder(join(folder, "artifacts")),
      downloadsPath: makePrivateFolder(join(folder, "downloads")),
      // One would go on running after its page, and no profile keeps it.
      serviceWorkers: "block",
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      timeout: START_MS,
    });
  } catch (error) {
    const said = messageOf(error);
    const why = /sandbox(ing)? failed|No usable sandbox/i.test(said)
      ? "its own sandbox does not work on this machine"
      : (/\[err\] (.*)/.exec(said)?.[1] ?? said.split("\n", 1).join(""));
    throw new ToolHostError(
      "BrowserFailed",
      `${visible(program)} did not start (${visible(why)}). The machine's owner can run tool-host doctor.`,
    );
  }
}
