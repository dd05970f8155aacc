export { requireStorable } from "./files/disk/names.ts";
export const loadGlobsBelow = () => import("./paths/glob-below.ts");
