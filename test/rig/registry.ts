import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterTest } from "./scratch.ts";

/** The installed packages that `name` needs, and itself, each with its folder. */
function closureOf(name: string, from: string, found = new Map()) {
  const folder = createRequire(from)
    .resolve.paths(name)
    ?.map((modules) => join(modules, name))
    .find(existsSync);
  if (folder === undefined || found.has(name)) return found;
  const file = join(realpathSync(folder), "package.json");
  const manifest = JSON.parse(readFileSync(file, "utf8"));
  found.set(name, { folder, manifest });
  for (const each of Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }))
    closureOf(each, file, found);
  return found;
}

/** An npm registry on loopback, with a package that the tests have installed and all that it needs. */
export async function registryWith(name: string) {
  const bodies = new Map<string, Buffer | string>();
  const server = createServer((request, response) => {
    const body = bodies.get(decodeURIComponent(request.url));
    response.writeHead(body === undefined ? 404 : 200).end(body ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  const url = `http://localhost:${server.address().port}`;
  for (const [each, { folder, manifest }] of closureOf(name, import.meta.filename)) {
    // npm drops the first part of each path, here the dot.
    const archive = execFileSync("tar", ["-c", "--hard-dereference", "--exclude=./node_modules", "."], {
      cwd: folder,
      maxBuffer: Infinity,
    });
    const path = `/${each}/-/package.tgz`;
    const dist = { tarball: url + path, integrity: `sha512-${hash("sha512", archive, "base64")}` };
    const { version } = manifest;
    const about = {
      name: each,
      "dist-tags": { latest: version },
      versions: { [version]: { ...manifest, dist } },
    };
    bodies.set(path, archive).set(`/${each}`, JSON.stringify(about));
  }
  return url;
}
