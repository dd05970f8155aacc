import type { Socket } from "node:net";
import {
  interface as service,
  Message,
  type MessageBus,
  MessageType,
  sessionBus,
} from "@jellybrick/dbus-next";

/** A service whose name is also that of its interface. */
export interface BusPeer {
  name: string;
  path: string;
}

const BUS: BusPeer = { name: "org.freedesktop.DBus", path: "/org/freedesktop/DBus" };

/** An interface that is described with `configureMembers`. */
export class Exported extends service.Interface {
  constructor(name: string) {
    super(name);
    // The base class sets these to undefined on the instance, which hides the description on the prototype.
    delete this.$properties;
    delete this.$methods;
    delete this.$signals;
  }
}

export const readOnly = (signatures: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(signatures).map(([name, signature]) => [name, { signature, access: service.ACCESS_READ }]),
  );

/** The library tells of a bus that has ended only here, and leaves this out of its types. */
interface Wired {
  _connection: NodeJS.EventEmitter & { stream?: Socket };
}

/** The session bus, which may be missing or may end at any time. */
export class BusSession {
  readonly bus: MessageBus = sessionBus();
  private readonly connection = (this.bus as unknown as Wired)._connection;
  readonly lost = new Promise<undefined>((resolve) => {
    (this.bus as NodeJS.EventEmitter).on("error", () => resolve(undefined));
    this.connection.on("end", () => resolve(undefined));
  });

  constructor() {
    // A reply or signal for a closed bus would throw where nobody can catch it.
    const send = this.bus.send.bind(this.bus);
    this.bus.send = (message) => {
      if (this.connection.stream?.writable) send(message);
    };
  }

  /** Does not wait for the other end, which may be frozen. */
  close(): void {
    this.connection.stream?.destroy();
  }

  /** The body of the reply, or undefined for any failure. */
  async call(
    { name, path }: BusPeer,
    member: string,
    signature = "",
    ...body: unknown[]
  ): Promise<unknown[] | undefined> {
    const message = new Message({ destination: name, interface: name, path, member, signature, body });
    return Promise.race([this.bus.call(message), this.lost]).then(
      (reply) => reply?.body,
      () => undefined,
    );
  }

  async listen({ name }: BusPeer, member: string, listener: (body: unknown[]) => void): Promise<void> {
    this.bus.on("message", (message) => {
      if (message.type === MessageType.SIGNAL && message.interface === name && message.member === member)
        listener(message.body);
    });
    await this.call(BUS, "AddMatch", "s", `type='signal',sender='${name}',member='${member}'`);
  }

  /** Tells whether `peer` is there, each time that it starts or ends. */
  watch(peer: BusPeer, listener: (isThere: boolean) => void): Promise<void> {
    return this.listen(
      BUS,
      "NameOwnerChanged",
      ([name, , owner]) => name === peer.name && listener(owner !== ""),
    );
  }
}
