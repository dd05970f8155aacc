import type { LeaseContext } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { PinnedFolder, type PinOptions, removeTemporary, TemporaryFiles } from "@tool-host/system";
import { makeFolder } from "./new-folders.ts";

/**
 * A temporary folder in which new entries of `parent` are filled. Rules go by the paths that those will get, so policy
 * takes all of it for a secret, and sandboxes hide it. It never gets another name, since their mounts would go with it.
 * It lies in `parent`, so what is made in it inherits the same group and ACL.
 */
export class Staging {
  readonly parent: PinnedFolder;
  readonly folder: PinnedFolder;
  private readonly name: string | undefined;

  /** `real` is the parent's path. Both stay open, so that what is left can be removed even if they have been moved. */
  constructor(lease: LeaseContext, real: string, options: PinOptions) {
    this.parent = PinnedFolder.open(real, options);
    try {
      this.name = lease.use(TemporaryFiles).nameIn(this.parent, { isStaging: true });
      makeFolder(this.parent, this.name, 0o700);
      this.folder = this.parent.child(this.name);
    } catch (error) {
      this.remove();
      throw error;
    }
  }

  /** Removes it, with all that is still in it. */
  close(): void {
    this.folder.close();
    this.remove();
  }

  private remove(): void {
    const { parent, name } = this;
    if (name !== undefined) orUndefined(() => removeTemporary(parent, name));
    parent.close();
  }
}
