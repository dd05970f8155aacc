// The process that drives one desktop. It ends when its input does, once it has let go of every key and button.
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { toFailure, ToolHostError } from "@tool-host/protocol";
import type { FromDriver, ToDriver } from "../messages.ts";
import { Engine } from "./engine.ts";
import { Operator } from "./operator.ts";
import { startPrivateDisplay, VNC_SOCKET } from "./private-display.ts";
import { XDisplay } from "./x-display.ts";
import { XKeyboard } from "./x-keyboard.ts";

const [flag, size = ""] = process.argv.slice(2);

const send = (message: FromDriver) => process.stdout.write(`${JSON.stringify(message)}\n`);

async function start(): Promise<Operator> {
  if (flag === "--private") (await startPrivateDisplay(size)).once("exit", () => process.exit(1));
  const env = { ...process.env } as Record<string, string>;
  if (
    process.platform === "linux" &&
    (env.WAYLAND_DISPLAY ?? (env.XDG_SESSION_TYPE === "wayland" || undefined))
  )
    throw new ToolHostError(
      "DesktopFailed",
      "This is a Wayland session, which lets no program drive it. Its owner can sign in with Xorg, or use tool-host desktop on --private.",
    );
  const x = process.platform === "linux" ? await XDisplay.open() : undefined;
  x?.client.on("end", () => process.exit(1));
  const [engine, keyboard] = await Promise.all([Engine.start(), x && XKeyboard.of(x)]);
  const operator = new Operator({
    engine,
    x,
    keyboard,
    env,
    onStop: () => (operator.interrupt(), send({ stopped: true })),
  });
  return operator;
}

const starting = start();
let working: Promise<unknown> = starting.catch(() => undefined);
const viewers = new Map<number, Socket>();

function relay(viewer: number, bytes: string | undefined): void {
  if (bytes === "") {
    const socket = connect(VNC_SOCKET).on("error", () => undefined);
    viewers.set(
      viewer,
      socket.on("data", (data) => send({ viewer, bytes: data.toString("base64") })),
    );
  } else if (bytes) viewers.get(viewer)?.write(Buffer.from(bytes, "base64"));
  else {
    viewers.get(viewer)?.destroy();
    viewers.delete(viewer);
  }
}

const withOperator = (act: (operator: Operator) => unknown) => starting.then(act).catch(() => undefined);

function hear(message: ToDriver): void {
  if ("viewer" in message) void withOperator(() => relay(message.viewer, message.bytes));
  else if ("interrupt" in message) void withOperator((operator) => operator.interrupt());
  else {
    const { id, request } = message;
    working = working
      .then(async () => send({ id, result: await (await starting).answer(request) }))
      .catch((error: unknown) => send({ id, error: toFailure(error) }));
  }
}

async function leave(): Promise<never> {
  await withOperator((operator) => operator.interrupt());
  await working;
  await withOperator((operator) => operator.rest());
  process.exit(0);
}

process.stdout.on("error", () => undefined);
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => void leave());
createInterface({ input: process.stdin })
  .on("line", (line) => hear(JSON.parse(line) as ToDriver))
  .on("close", () => void leave());
