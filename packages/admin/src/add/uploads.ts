import { hash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fileError } from "@tool-host/platform";
import { tarOf } from "../parts/archive.ts";
import { copyOwnPackages, fetchPackages } from "../parts/native-packages.ts";
import { nodeRuntime } from "../parts/node-runtime.ts";
import { buildOf, copyProgram, putNode } from "../parts/program.ts";

/** It saves three fifths. The best level saves little more, and takes five times as long. */
const LEVEL = 1;

export interface Upload {
  bytes: Buffer;
  sha256: string;
}

/** The archives that machines are sent. Each is made once, when the first machine needs it. */
export class Uploads {
  /** Every file of the bundle lies beside its entry point. */
  private readonly root = fileURLToPath(new URL("..", import.meta.url));
  readonly build = buildOf(this.root);
  private readonly made = new Map<string, Promise<Upload>>();

  constructor(
    private readonly nodeMirror: string | undefined,
    private readonly say: (news: string) => void,
  ) {}

  program(target: string): Promise<Upload> {
    return this.once(`program ${target}`, async (folder) => {
      if (!copyOwnPackages(this.root, folder, target)) {
        this.say(`Fetching the native packages for ${target}.`);
        await fetchPackages(this.root, folder, target);
      }
      copyProgram(this.root, folder, target);
    });
  }

  node(target: string): Promise<Upload> {
    return this.once(`node ${target}`, async (folder) =>
      putNode(folder, target, await nodeRuntime(target, { mirror: this.nodeMirror }, this.say)),
    );
  }

  private once(name: string, fill: (folder: string) => Promise<void>): Promise<Upload> {
    const upload = this.made.get(name) ?? this.make(fill);
    upload.catch(() => undefined); // It is waited for only when its turn has come.
    this.made.set(name, upload);
    return upload;
  }

  private async make(fill: (folder: string) => Promise<void>): Promise<Upload> {
    const folder = mkdtempSync(join(tmpdir(), "tool-host-upload-"));
    try {
      await fill(folder);
      const bytes = await tarOf(folder, LEVEL);
      return { bytes, sha256: hash("sha256", bytes) };
    } catch (error) {
      throw fileError(error, folder);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}
