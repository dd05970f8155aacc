import { createHash } from "node:crypto";
import { closeSync, openSync, writeSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { makePrivateFolder } from "@tool-host/platform";
import { processTable } from "./process-table.ts";
import { type Claim, endTree, type Tree } from "./tree.ts";

const fileIn = (scopeFolder: string) => join(scopeFolder, "processes");

const markOf = (scopeFolder: string) =>
  `${createHash("sha256").update(basename(scopeFolder)).digest("hex").slice(0, 16)}.`;

/** Every process that one lease has started, also kept on disk for the case that this process is killed. */
export class Records implements Tree {
  readonly claims: Claim[] = [];
  readonly mark: string;
  private readonly clock = processTable.clock();
  private fd: number | undefined;

  constructor(private readonly scopeFolder: string) {
    this.mark = markOf(scopeFolder);
  }

  add(claim: Claim): void {
    try {
      this.claims.push(claim);
      this.fd ??= openSync(fileIn(makePrivateFolder(this.scopeFolder)), "a", 0o600);
      // Not flushed: what outlives a killed process is enough, since a power cut ends the children too.
      const line = `${this.clock} ${claim.pid} ${claim.from} ${claim.until}\n`;
      writeSync(this.fd, line);
    } catch {
      // On a full disk, a command is how space gets freed.
    }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }
}

/** Ends the processes of a lease whose own process died without closing it. */
export async function endLeftoverProcesses(scopeFolder: string): Promise<void> {
  const text = await readFile(fileIn(scopeFolder), "utf8").catch(() => "");
  const clock = processTable.clock();
  const claims = [...text.matchAll(/^(\S*) (\d+) (\d+) (\d+)\n/gm)]
    .filter((line) => line[1] === clock)
    .map(([, , pid, from, until]) => ({ pid: Number(pid), from: Number(from), until: Number(until) }));
  if (claims.length > 0) await endTree({ claims, mark: markOf(scopeFolder) });
}
