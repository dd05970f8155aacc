import { once } from "node:events";
import net from "node:net";

/** Stands on the host's link. It counts both directions, and cuts every socket when the count passes a mark. */
export function meter() {
  const sockets = new Set();
  const self = { bytes: 0, marks: [] };
  self.via = async (port) => {
    const server = net.createServer((near) => {
      const far = net.connect(port, "127.0.0.1");
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        sockets.add(
          from
            .setNoDelay()
            .on("error", () => {})
            .on("close", () => (sockets.delete(from), to.destroy())),
        );
        from.on("data", ({ length }) => {
          if ((self.bytes += length) < (self.marks[0] ?? Infinity)) return;
          self.marks.shift();
          for (const socket of sockets) socket.destroy();
        });
        from.pipe(to);
      }
    });
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return `127.0.0.1:${server.address().port}`;
  };
  return self;
}
