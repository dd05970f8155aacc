import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ToolHostError, within } from "@tool-host/protocol";
import { makePrivateFolder } from "./home.ts";
import { findRunningHub, hubFolder, type RunningHub } from "./local-hub.ts";

const START_MS = 30_000;

/** The bundle is one flat folder, so the program lies beside whichever file this ends up in. */
const program = () => fileURLToPath(new URL("cli.js", import.meta.url));

/** Starts this state folder's hub as it ran last, to outlive this process. */
export async function startBackgroundHub(
  home: string,
  notify: (notice: string) => void,
): Promise<RunningHub> {
  const logPath = join(makePrivateFolder(hubFolder(home)), "hub.log");
  const log = openSync(logPath, "a", 0o600);
  const child = spawn(process.execPath, [program(), "hub", "--background"], {
    cwd: home,
    env: { ...process.env, TOOL_HOST_HOME: home },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  // The hub sends one message: empty when it is ready, else why it could not start.
  const said = await within(
    START_MS,
    new Promise((resolve) =>
      child.once("message", resolve).once("disconnect", resolve).once("error", resolve),
    ),
  );
  if (child.connected) child.disconnect();
  child.unref();
  const running = await findRunningHub(home); // Another command may have started one at the same moment.
  if (!running)
    throw new ToolHostError(
      "HubUnavailable",
      typeof said === "string" && said !== "" ? said : `The hub did not start. See ${logPath}.`,
    );
  if (running.pid === child.pid)
    notify(
      `Started the hub in the background on port ${running.port}; paired machines come back within 30 s. To end it: tool-host hub stop.`,
    );
  return running;
}
