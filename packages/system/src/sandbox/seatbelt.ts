import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import type { LeaseContext } from "@tool-host/core";
import type { Launch } from "../processes/child.ts";
import type { Driver, Wrapped } from "./driver.ts";
import type { View } from "./layers.ts";
import { DomainProxy } from "./proxy.ts";
import { seatbeltProfile } from "./seatbelt-profile.ts";
import { SANDBOX_EXEC } from "./support.ts";
import { STAND_IN } from "./temporary-folder.ts";

function groupExists(leader: number): boolean {
  try {
    return process.kill(-leader, 0);
  } catch {
    return false;
  }
}

export class Seatbelt implements Driver {
  readonly system = [
    ...["/usr", "/bin", "/sbin", "/etc", "/opt", "/Library", "/Applications/Xcode.app"],
    ...["/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"],
    ...["/var/select", "/var/db/timezone", "/var/db/xcode_select_link"],
  ];
  proxy: DomainProxy | undefined;
  private opening: Promise<void> | undefined;

  constructor(private readonly lease: LeaseContext) {}

  async wrap(launch: Launch, view: View): Promise<Wrapped> {
    if (this.lease.config.get("sandbox.domains").length > 0) await (this.opening ??= this.openProxy());
    const inHome = (name: string) => join(view.temporary, STAND_IN, name);
    // Seatbelt cannot put one folder in another's place, so programs are told where to write.
    const env = {
      ...launch.env,
      ...this.proxy?.variables(),
      TMPDIR: view.temporary,
      XDG_CACHE_HOME: inHome(".cache"),
      GOCACHE: inHome(".cache/go-build"),
      npm_config_cache: inHome(".npm"),
      GIT_CONFIG_GLOBAL: inHome(".gitconfig"),
    };
    const args = ["-p", seatbeltProfile(view, this.proxy?.port), launch.program, ...launch.args];
    return {
      launch: { program: SANDBOX_EXEC, args, folder: launch.folder, env },
      // Its rules are about names, whichever file has them.
      masks: [],
      lingers: groupExists,
      release: () => undefined,
    };
  }

  async close(): Promise<void> {
    await this.opening?.catch(() => undefined);
    this.proxy?.close();
  }

  private async openProxy(): Promise<void> {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    this.proxy = new DomainProxy(server, this.lease.config);
  }
}
