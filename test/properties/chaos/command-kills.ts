import { existsSync, readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { isRunning } from "../../rig/commands.ts";
import type { Machine, Running } from "../../rig/machine.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";
import type { Dice } from "./dice.ts";

const PLACE = "box/typed";
const NAMES = Array.from({ length: 8 }, (_, at) => `f${at}`);
const FILE_BYTES = 512 * 1024;
/** Another fault has only just ended, and the host is not back yet. */
const UNSENT = /HostOffline|HubUnavailable/;
const TASKS = ["running", "starting", "push", "pull"];

type Victim = "resident" | "client";

/** A typed command that is under way. */
interface Task {
  client: Running;
  /** Resolves when it is time to kill. */
  due: Promise<unknown>;
  /** Checks what it did. Only a client that exited with 0 promises that it did all. */
  check: (isComplete: boolean) => Promise<void> | void;
}

/** Types commands in a workspace of their own, and kills the resident process or its client in the middle of each. */
export class CommandKills {
  /** The kills that ended a command, by victim. */
  readonly met = { resident: 0, client: 0 };
  private commands = 0;
  private readonly folders = { push: scratch(), pull: scratch() };
  private readonly source = scratch();

  private constructor(
    private readonly agent: Machine,
    private readonly dir: string,
    private readonly dice: Dice,
  ) {}

  static async open({ agent, host }, dice: Dice) {
    const dir = scratch({ ran: "" });
    await host.ok("workspace", "add", dir, "--id", "typed");
    return new CommandKills(agent, dir, dice);
  }

  /** False if the command was over before it could be killed. */
  async strike(victim: Victim): Promise<boolean> {
    const picked = TASKS[this.dice.below(TASKS.length)];
    const name = this.met[victim] === 0 ? "running" : picked;
    const moment = this.dice.below(1000) / 1000;
    const { client, due, check } =
      name === "push" || name === "pull" ? this.copy(name, moment) : this.exec(name, moment);
    client.child.stdin.end();
    await Promise.race([due, client.exited]);
    const resident = this.agent.residents().find(({ busy }) => busy);
    if (resident && victim === "client") client.child.kill("SIGKILL");
    // One that has no client any more may just be leaving by itself.
    else if (resident && isRunning(resident.pid)) process.kill(resident.pid, "SIGKILL");
    else if (name === "running") expect(client.stderr).toMatch(UNSENT);

    const status = await client.exited;
    const isHit = status === "SIGKILL" || client.stderr.includes("RemoteOutcomeUnknown");
    if (isHit) this.met[victim]++;
    else if (status !== 0) expect(client.stderr).toMatch(UNSENT);
    await this.nextCommand();
    await check(status === 0);
    // A client that was killed before it had sent its command leaves a resident that is free again.
    await expect.poll(() => this.agent.residents().filter(({ busy }) => busy)).toEqual([]);
    if (isHit && name === "running") await expect.poll(() => isRunning(resident.pid)).toBe(false);
    return isHit;
  }

  /** For the end: no command has run twice, however late, and stopping the residents leaves nothing of any. */
  async checkLeftovers() {
    expect(this.ran()).toEqual([...new Set(this.ran())]);
    await this.agent.ok("resident", "stop");
    await expect.poll(() => readdirSync(join(this.agent.home, "agent/residents"))).toEqual([]);
    const leases = join(this.agent.home, "agent/leases");
    expect(existsSync(leases) ? readdirSync(leases) : []).toEqual([]);
  }

  private ran() {
    return readFileSync(join(this.dir, "ran"), "utf8").split("\n").slice(0, -1);
  }

  private async nextCommand() {
    for (;;) {
      const { status, stdout, stderr } = await this.agent.run(["exec", PLACE, "--", "echo", "next"]);
      if (status === 0) return expect(stdout).toBe("next\n");
      expect(stderr).toMatch(UNSENT);
      await sleep(50);
    }
  }

  /** One that is `running` would never end. One that is `starting` is killed on its way to the host, or soon after. */
  private exec(name: string, moment: number): Task {
    const id = String(++this.commands);
    const script = `echo $$ > pid-${id}; echo ${id} >> ran; echo begun; exec sleep ${name === "running" ? 1000 : 0.2}`;
    const client = this.agent.start(["exec", PLACE, "--", "sh", "-c", script]);
    const claimed = async () => {
      while (client.child.exitCode === null && !this.agent.residents().some(({ busy }) => busy))
        await sleep(1);
      await sleep(30 * moment);
    };
    return {
      client,
      due: name === "running" ? client.says(/begun/).catch(() => undefined) : claimed(),
      check: async (isComplete) => {
        const times = this.ran().filter((each) => each === id).length;
        expect(isComplete || client.stdout !== "" ? [1] : [0, 1]).toContain(times);
        if (times === 0) return;
        const pid = Number(readFileSync(join(this.dir, `pid-${id}`), "utf8"));
        await expect.poll(() => isRunning(pid)).toBe(false);
      },
    };
  }

  private copy(command: "push" | "pull", moment: number): Task {
    const destination = this.folders[command];
    const [before, after] = [destination, this.source].map((dir) => {
      const files = Object.fromEntries(NAMES.map((name) => [name, this.dice.bytes(FILE_BYTES)]));
      writeFiles(dir, files);
      return files;
    });
    const [from, to] =
      command === "push"
        ? [this.source, `${PLACE}:${destination}`]
        : [`${PLACE}:${this.source}`, destination];
    const watcher = watch(destination);
    let eventsLeft = 1 + Math.floor(moment * NAMES.length);
    return {
      client: this.agent.start([command, from, to, "--overwrite"]),
      due: new Promise((due) => watcher.on("change", () => --eventsLeft === 0 && due(undefined))),
      check: async (isComplete) => {
        watcher.close();
        await expect.poll(() => readdirSync(destination).sort()).toEqual(NAMES);
        const isWhole = (name: string) =>
          (isComplete ? [after] : [before, after]).some((files) =>
            files[name].equals(readFileSync(join(destination, name))),
          );
        expect(NAMES.filter(isWhole)).toEqual(NAMES);
      },
    };
  }
}
