import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { expect, type TestContext } from "vitest";
import { listenOnLoopback } from "./faulty-proxy.ts";
import { needs } from "./programs.ts";
import { blockOf } from "./recipe.ts";
import { afterTest, scratch, writeFiles } from "./scratch.ts";

/** Runs the `server` block that hubs.md shows. Only its addresses, its files and its idle time-out are replaced. */
function serverBlock(replacements: Record<string, string>) {
  let block = blockOf("hubs.md", "nginx");
  for (const [shown, used] of Object.entries(replacements)) {
    expect(block).toContain(shown);
    block = block.replace(shown, used);
  }
  return block;
}

/** The flags with which nginx runs that `server` block in the foreground, keeping its files in `dir`. */
export function nginxFlags(dir: string, server: string) {
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  writeFiles(dir, {
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
      http { access_log off; ${folders.join(" ")} ${server} }`,
  });
  return ["-p", dir, "-c", "nginx.conf", "-e", "stderr"];
}

/** A real nginx. Its address is known first, since the hub must be told it, and its port is held until `passTo`. */
export async function reserveNginx(context: TestContext, { cert, key }, idleTimeout: string) {
  const [program, dir, holder] = [needs(context, "nginx"), scratch(), net.createServer()];
  const port = await listenOnLoopback(holder);

  async function passTo(hubPort: number) {
    const server = serverBlock({
      "listen 443": `listen 127.0.0.1:${port}`,
      "/etc/ssl/hub/fullchain.pem": cert,
      "/etc/ssl/hub/key.pem": key,
      ":47600": `:${hubPort}`,
      "60s": idleTimeout,
    });
    await once(holder.close(), "close");
    const child = spawn(program, nginxFlags(dir, server));
    const exited = once(child, "close");
    afterTest(() => (child.kill("SIGKILL"), exited));
    let said = "";
    child.stderr.on("data", (text) => (said += text));
    // It writes its pid once it listens.
    await expect.poll(() => existsSync(join(dir, "nginx.pid")) || said).toBe(true);
  }

  return { url: `https://127.0.0.1:${port}/tool-host`, passTo };
}
