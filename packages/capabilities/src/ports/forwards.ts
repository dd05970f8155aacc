import type { Resource } from "@tool-host/core";
import { hasCode, toFailure, ToolHostError } from "@tool-host/protocol";

/** The forwards of one lease. A connection that is open must not outlast the owner's consent to it. */
export class Forwards implements Resource {
  private readonly checks = new Set<() => void>();

  /** Settles as `serving` does, or rejects once `recheck` refuses after a change of policy. A pause only holds bytes back. */
  whileAllowed(serving: Promise<void>, recheck: () => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        try {
          recheck();
        } catch (error) {
          if (!hasCode(error, "HostPaused")) reject(ToolHostError.from(toFailure(error)));
        }
      };
      this.checks.add(check);
      void serving.then(resolve, reject).finally(() => this.checks.delete(check));
    });
  }

  policyChanged(): Promise<void> {
    for (const check of this.checks) check();
    return Promise.resolve();
  }

  /** Each ends with its call. */
  close(): Promise<void> {
    return Promise.resolve();
  }
}
