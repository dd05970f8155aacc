import { disconnect, Host, type HostState, pause, resume } from "@tool-host/host";
import { hasDesktop, type LocalServer, type Log, openWithDesktop } from "@tool-host/platform";
import { deferred, hasCode, messageOf, ToolHostError } from "@tool-host/protocol";
import type { Controls } from "./controls.ts";
import { claimInstance, type LaunchRequest, type WindowUrls } from "./instance.ts";
import { StatusModel } from "./owner/status-model.ts";
import { startTray, type Tray } from "./tray/index.ts";
import { actionsOf } from "./window/actions.ts";
import { WindowOpener } from "./window/opener.ts";
import { serveWindow, type WindowServer } from "./window/server.ts";

async function startHost(state: HostState, log: Log, onChange: () => void): Promise<Host> {
  try {
    return await Host.start(state, { log, onChange, onLink: onChange });
  } catch (error) {
    if (!hasCode(error, "FileInUse")) throw error;
    throw new ToolHostError(
      "FileInUse",
      "tool-host serve is already running, and the tray would take its place. Stop it with Ctrl-C in its terminal, " +
        "or with tool-host autostart remove if it starts by itself. Then start the tray again: the pairings stay.",
    ).explained({
      en: "tool-host serve is already running on this computer, without a window. Stop it where it was started, and start tool-host again. Nothing that you have shared is lost.",
      zh: "tool-host 已经在这台电脑上以没有窗口的方式运行。请先在启动它的地方停止它，再重新启动 tool-host。已有的共享不会丢失。",
    });
  }
}

/** The host, the owner's window and the tray icon, in one process. It only wires them together. */
export class Satellite {
  private readonly done = deferred();
  /** Settles when everything has stopped. */
  readonly ended = this.done.promise;

  private readonly model: StatusModel;
  private readonly window: Promise<WindowServer>;
  private tray: ReturnType<typeof startTray> | undefined;
  /** The same two, once they are there. */
  private readonly started: { window?: WindowServer; tray?: Tray } = {};
  private readonly opener: WindowOpener;
  private quitting: Promise<void> | undefined;

  private readonly controls: Controls = {
    trayStatus: () => this.model.trayStatus(),
    onChange: (listener) => this.model.onChange(listener),
    openWindow: async (at) => openWithDesktop((await this.window).ticketUrl(at === "invite" ? { at } : at)),
    pause: () => pause(this.state),
    resume: () => resume(this.state),
    disconnect: () => disconnect(this.state).then(() => undefined),
    quit: () => this.quit(),
  };

  /** Undefined if another satellite runs on this state. */
  static async start(state: HostState, openLog: () => Promise<Log>): Promise<Satellite | undefined> {
    const ready = deferred<Satellite>();
    const instance = await claimInstance(state, async (launch) => (await ready.promise).receive(launch));
    if (!instance) return undefined;
    let satellite: Satellite | undefined;
    try {
      const host = await startHost(state, await openLog(), () => void satellite?.model.refresh());
      satellite = new Satellite(state, host, instance);
      const { started } = satellite;
      [started.window] = await Promise.all([satellite.window, satellite.model.refresh()]);
      satellite.tray = startTray(satellite.controls).then((tray) => (started.tray = tray));
      ready.resolve(satellite);
      return satellite;
    } catch (error) {
      ready.reject(error);
      await (satellite?.quit() ?? instance.close());
      throw error;
    }
  }

  private constructor(
    private readonly state: HostState,
    private readonly host: Host,
    private readonly instance: LocalServer,
  ) {
    const isSeen = () => this.started.window?.isOnScreen === true || this.started.tray?.hasIcon === true;
    this.model = new StatusModel(state, host, isSeen);
    this.opener = new WindowOpener(isSeen, () => hasDesktop() && void this.show());
    this.model.onChange(() => this.opener.see(this.model.trayStatus().approvals.map(({ id }) => id)));
    const actions = actionsOf(state, this.model, this.controls);
    this.window = serveWindow(actions, () => this.model.refresh()).then((window) => {
      state.ownPorts.add(Number(new URL(window.url).port));
      return window;
    });
  }

  /** Takes a launch's invite to the owner. A link handler has no terminal, so a bad invite opens the window too. */
  async receive({ link, open }: LaunchRequest): Promise<WindowUrls> {
    if (this.quitting)
      throw new ToolHostError(
        "FileInUse",
        "The satellite is stopping. Start it again in a moment.",
      ).explained({
        en: "tool-host is just quitting. Start it again in a moment.",
        zh: "tool-host 正在退出，请稍后再启动。",
      });
    const window = await this.window;
    try {
      if (link !== undefined) await this.model.consent.examine(link).finally(() => this.model.refresh());
    } catch (error) {
      if (open) await this.show("invite");
      throw error;
    }
    return { url: window.url, once: open && (await this.show()) ? undefined : window.ticketUrl() };
  }

  quit(): Promise<void> {
    return (this.quitting ??= this.stop().then(this.done.resolve, this.done.reject));
  }

  /** False if the desktop did not open the window. */
  private show(at?: "invite"): Promise<boolean> {
    return this.controls.openWindow(at).then(
      () => true,
      (error: unknown) => (this.state.notify(messageOf(error)), false),
    );
  }

  private async stop(): Promise<void> {
    this.model.close();
    this.opener.close();
    const closing = [this.window, this.tray].map(async (part) => (await part)?.close());
    // The socket goes last, so that the next satellite does not find this one's host still there.
    await Promise.all([this.host.close(), Promise.allSettled(closing)]).finally(() => this.instance.close());
  }
}
