import { type CapabilityCheck, sharedPaths, type WatchedPage } from "@tool-host/core";
import { type CheckResult, fault, fine, note } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { findBrowser, isRoot } from "./chromium.ts";
import { Profile } from "./profile.ts";
import { browserProgram } from "./settings.ts";

function resultOf({ url, status, why }: WatchedPage): CheckResult {
  const results = {
    "signed-in": fine("The browser is signed in."),
    expired: fault(
      `The browser's login has expired: ${why}.`,
      "Have the agent open that page and hand the browser over, and sign in again.",
    ),
    unknown: note(
      `The browser's login could not be checked: ${why}`,
      "Check the address, the network and the site rules.",
    ),
  };
  return { ...results[status ?? "unknown"], subject: url };
}

export const checks: CapabilityCheck[] = [
  {
    id: "browser",
    async onHost({ config }, _, { state, pairings }) {
      try {
        const { program, isShown } = await findBrowser(config, pairings.length > 0 ? sharedPaths(state) : []);
        const found = `Agents browse with ${program}, ${isShown ? "in a window" : "with no window"}.`;
        return isRoot()
          ? note(`${found} As root, it runs without its own sandbox.`, "Run the host as an ordinary user.")
          : fine(found);
      } catch (error) {
        const fix =
          "Install Chrome, Edge or Chromium, or name one with tool-host config set browser.program PATH.";
        return (config.get(browserProgram) ? fault : note)(
          messageOf(error).replace(/ The machine's owner .*/, ""),
          fix,
        );
      }
    },
  },
  {
    id: "browser-logins",
    seconds: 120,
    async onHost(doctor, signal, { state, pairings }) {
      const results: CheckResult[] = [];
      for (const { pairingId } of pairings) {
        const { file } = new Profile(state.folder, pairingId);
        if (!doctor.read(file.path, () => file.read())?.watched.length) continue;
        results.push(
          ...(await (await import("./login-check.ts")).checkLogins(state, pairingId, signal)).map(resultOf),
        );
      }
      return results;
    },
  },
];
