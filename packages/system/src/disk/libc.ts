import { createRequire } from "node:module";
import { orUndefined } from "@tool-host/protocol";

export const loadKoffi = () => createRequire(import.meta.url)("koffi") as typeof import("koffi");

/** Gives a function of Linux's C library that returns an `int`, bound at its first use. Undefined where there is none. */
export function linuxFunction(name: string, types: string[]) {
  let bound: ((...args: unknown[]) => number) | false | undefined;
  const bind = () => loadKoffi().load(null).func(name, "int", types) as (...args: unknown[]) => number;
  return () => (bound ??= process.platform === "linux" && (orUndefined(bind) ?? false)) || undefined;
}
