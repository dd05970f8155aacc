import type { HostEnvironment, HostService } from "@tool-host/core";
import { deferred, farEndOf, PipeEnd } from "@tool-host/protocol";
import { sharingChanged } from "./effects.ts";
import { liveViewOf, liveViews } from "./live-view.ts";
import { requirePrivateDesktop } from "./needs.ts";
import { Sharing } from "./sharing.ts";

export function hostService(host: HostEnvironment): HostService {
  const sharing = new Sharing(host.folder);
  const watching = new Map<string, AbortController>();
  return {
    files: [sharing.file],
    desktops: {
      kindOf: (holder) => sharing.kindOf(holder),
      async set(holder, desktop) {
        if (desktop === "private") requirePrivateDesktop(host.config);
        await sharing.set(holder, desktop);
        const agent = host.livePairings().find(({ pairingId }) => pairingId === holder)?.agent.name;
        await host.audit.tryAppend({ ...sharingChanged.of({ desktop }), agent });
      },
      isRunning: (holder) => liveViews.has(holder),
      async watch(holder) {
        const [view, near, url, replaced] = [
          liveViewOf(holder),
          new PipeEnd(),
          deferred<string>(),
          new AbortController(),
        ];
        const far = farEndOf(near);
        const { serveViewer } = await import("./viewer/viewer.ts");
        watching.get(holder)?.abort();
        watching.set(holder, replaced);
        const serving = view.serve(far, true, replaced.signal).finally(() => (far.close(), near.close()));
        Promise.all([serving, serveViewer(near, url.resolve)]).catch(url.reject);
        return url.promise;
      },
    },
  };
}
