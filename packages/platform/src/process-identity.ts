import { createHash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { orUndefined, systemCode } from "@tool-host/protocol";

const attempt = (read: () => string) => orUndefined(() => read().trim()) ?? "";
const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 12);

/** The set of processes in which ids can be compared. */
const processSpace = () => digest(hostname() + attempt(() => readlinkSync("/proc/self/ns/pid")));

/** Tells a live process from an earlier one with its id. Only Linux says; elsewhere it is the same for all. */
function birthmark(pid: number): string {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const boot = attempt(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8"));
  return digest(state === "Z" ? "zombie" : `${boot} ${fields[18] ?? ""}`);
}

/** Differs after the machine, or this container, has started again. */
export const bootMark = () => birthmark(1);

/** Names this process so that another can later tell whether it has died. Safe as part of a file name. */
export function processMark(): string {
  return [processSpace(), process.pid, birthmark(process.pid)].join("-");
}

/** Whether the process is, or was, on another machine or in another container. */
export const isElsewhere = (mark: string) => mark.split("-")[0] !== processSpace();

/** True only when the process is known to be gone. One on another machine may be alive. */
export function hasDied(mark: string): boolean {
  const [, id, born] = mark.split("-");
  const pid = Number(id);
  if (isElsewhere(mark) || !Number.isInteger(pid) || pid <= 0) return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCode(error) === "ESRCH") return true;
  }
  return birthmark(pid) !== born;
}
