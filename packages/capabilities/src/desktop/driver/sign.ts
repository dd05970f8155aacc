// The sign that says who is using the owner's screen. A click anywhere on it is Stop.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { POWERSHELL, windowsProgram } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import sharp from "sharp";
import type { Box } from "./geometry.ts";
import type { XDisplay } from "./x-display.ts";

const [WIDTH, HEIGHT] = [520, 32];
const COLOUR = "#c62828";
const RAISE_MS = 200;
const [BUTTON_PRESS, BUTTON_PRESS_MASK] = [4, 4];

export interface SignWords {
  text: string;
  stop: string;
}

export interface Sign {
  boxes: Box[];
  /** Under X. */
  windows: number[];
  close(): void;
}

const boxOn = (monitor: Box, scale: number): Box => ({
  x: Math.round(monitor.x + (monitor.width - WIDTH * scale) / 2),
  y: monitor.y,
  width: WIDTH * scale,
  height: HEIGHT * scale,
});

const escaped = (text: string) =>
  text.replace(/[<>&\p{Cc}]/gu, (each) => (each < " " ? " " : `&#${each.charCodeAt(0)};`));

/** As an X server takes it: blue, green, red and a spare byte. */
async function pixelsOf({ text, stop }: SignWords, { width, height }: Box): Promise<Buffer> {
  const svg = `<svg width="${width}" height="${height}" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="16" font-weight="bold">
    <rect width="100%" height="100%" fill="${COLOUR}"/><text x="14" y="22" fill="white">${escaped(text)}</text>
    <rect x="${WIDTH - 90}" y="4" width="84" height="${HEIGHT - 8}" rx="4" fill="white"/>
    <text x="${WIDTH - 48}" y="22" fill="${COLOUR}" text-anchor="middle">${escaped(stop)}</text></svg>`;
  const pixels = await sharp(Buffer.from(svg)).ensureAlpha().raw().toBuffer();
  for (let at = 0; at < pixels.length; at += 4) pixels.subarray(at, at + 3).reverse();
  return pixels;
}

/** One on each monitor, above all that the window manager shows. */
export async function showOnX(x: XDisplay, words: SignWords, onStop: () => void): Promise<Sign> {
  const { client, root, display } = x;
  const [{ root_depth: depth }] = display.screen;
  const boxes = (await x.monitors()).map((monitor) => boxOn(monitor, monitor.height >= 1600 ? 2 : 1));
  const windows: number[] = [];
  for (const box of boxes) {
    const [pixels, { width, height }] = [await pixelsOf(words, box), box];
    const [backgroundPixmap, gc, window] = [client.AllocID(), client.AllocID(), client.AllocID()];
    client.CreatePixmap(backgroundPixmap, root, depth, width, height);
    client.CreateGC(gc, backgroundPixmap, {});
    client.PutImage(2, backgroundPixmap, gc, width, height, 0, 0, 0, depth, pixels);
    client.CreateWindow(window, root, box.x, box.y, width, height, 0, 0, 0, 0, {
      backgroundPixmap,
      overrideRedirect: 1,
      eventMask: BUTTON_PRESS_MASK,
    });
    client.MapWindow(window);
    windows.push(window);
  }
  const onEvent = ({ type, wid }: { type: number; wid: number }) =>
    type === BUTTON_PRESS && windows.includes(wid) && onStop();
  client.on("event", onEvent);
  const raising = setInterval(() => windows.forEach((window) => client.RaiseWindow(window)), RAISE_MS);
  return {
    boxes,
    windows,
    close() {
      clearInterval(raising);
      client.off("event", onEvent);
      for (const window of windows) client.DestroyWindow(window);
    },
  };
}

// Each says a line once it is up, and ends when it is clicked or its parent has gone.
const ON_MACOS = `ObjC.import("Cocoa"); ObjC.import("unistd");
const [app, { size }, parent] = [$.NSApplication.sharedApplication, $.NSScreen.screens.objectAtIndex(0).frame, $.getppid()];
app.setActivationPolicy(1);
const panel = $.NSPanel.alloc.initWithContentRectStyleMaskBackingDefer($.NSMakeRect((size.width - ${WIDTH}) / 2, size.height - ${HEIGHT}, ${WIDTH}, ${HEIGHT}), 128, 2, false);
panel.contentView = $.NSButton.buttonWithTitleTargetAction($.NSProcessInfo.processInfo.environment.objectForKey("SIGN"), app, "terminate:");
Object.assign(panel, { level: 1000, hidesOnDeactivate: false, collectionBehavior: 257, backgroundColor: $.NSColor.redColor });
panel.orderFrontRegardless;
$.NSTimer.scheduledTimerWithTimeIntervalRepeatsBlock(1, true, () => $.getppid() === parent || app.terminate(app));
$.NSFileHandle.fileHandleWithStandardOutput.writeData($("up\\n").dataUsingEncoding(4));
app.run;`;

const ON_WINDOWS = `Add-Type -AssemblyName System.Windows.Forms
$left = ([Windows.Forms.Screen]::PrimaryScreen.Bounds.Width - ${WIDTH}) / 2
$form = [Windows.Forms.Form]@{ FormBorderStyle = 'None'; TopMost = $true; ShowInTaskbar = $false; StartPosition = 'Manual'; Left = $left; Top = 0; Width = ${WIDTH}; Height = ${HEIGHT} }
$label = [Windows.Forms.Label]@{ Text = $env:SIGN; Dock = 'Fill'; TextAlign = 'MiddleCenter'; BackColor = 'Firebrick'; ForeColor = 'White'; Font = 'Segoe UI, 12pt' }
$label.Add_Click({ $form.Close() }); $form.Controls.Add($label)
$timer = [Windows.Forms.Timer]@{ Interval = 1000; Enabled = $true }
$timer.Add_Tick({ if (-not (Get-Process -Id $env:PARENT -ErrorAction Ignore)) { $form.Close() } })
$form.Add_Shown({ [Console]::WriteLine('up') })
[void]$form.ShowDialog()`;

/** On macOS and Windows. However it goes, unless by `close`, that is Stop. */
export async function showElsewhere(
  screen: Box,
  density: number,
  { text, stop }: SignWords,
  onStop: () => void,
): Promise<Sign> {
  const [program, ...args] =
    process.platform === "darwin"
      ? (["/usr/bin/osascript", "-l", "JavaScript", "-e", ON_MACOS] as const)
      : ([windowsProgram(POWERSHELL), "-NoProfile", "-NonInteractive", "-Command", ON_WINDOWS] as const);
  const env = { ...process.env, SIGN: `${text}   [ ${stop} ]`, PARENT: String(process.pid) };
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "ignore"] });
  const isUp = await Promise.race([
    once(child.stdout, "data").then(() => true),
    once(child, "exit").then(
      () => false,
      () => false,
    ),
  ]);
  if (!isUp)
    throw new ToolHostError(
      "DesktopFailed",
      "The sign that tells the owner could not be shown, so the screen is not used.",
    );
  child.once("exit", onStop);
  return { boxes: [boxOn(screen, density)], windows: [], close: () => child.off("exit", onStop).kill() };
}
