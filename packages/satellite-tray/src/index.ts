export { callSatellite } from "./instance.ts";
export { Satellite } from "./satellite.ts";
export { alertDesktop } from "./tray/index.ts";
