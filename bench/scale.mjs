// How hub and host hold up under numbers. Linux only; it needs 11,000 open files a process.
// `--only hub,idle,calls` runs some parts, and `--scale 0.1` makes each that much smaller.
import { readFlags } from "./flags.mjs";
import { calls, idle } from "./scale/host.mjs";
import { hub } from "./scale/hub.mjs";

const PARTS = { idle, hub, calls };

const { only, scale } = readFlags({ parts: Object.keys(PARTS), maxScale: 1 });
for (const name of only) await PARTS[name](scale);
