import { ToolHostError } from "./errors.ts";

/** A hub's address as a person typed it, without a trailing slash. `what` names the argument, for the error. */
export function parseHubUrl(typed: string, what: string): string {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  const plain =
    url && /^https?:$/.test(url.protocol) && url.username + url.password + url.search + url.hash === "";
  // The address goes into a command that people paste into a shell.
  if (plain && /^[\w.:[\]-]+$/.test(url.host) && /^[\w./~%-]*$/.test(url.pathname))
    return url.origin + url.pathname.replace(/\/+$/, "");
  const fault = typed.includes("://") ? "is not a plain address" : "lacks http:// or https:// in front";
  throw new ToolHostError(
    "InvalidInput",
    `${what} ${fault}. Give one like ${what === "--host" ? "192.0.2.7:47600" : "https://hub.example.com/tool-host"}.`,
  );
}
