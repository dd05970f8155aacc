// The bundle holds other packages' code, and their licences ask that their texts travel with it.
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";

const RULE = "=".repeat(80);

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|(third-?party-?)?notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").replaceAll("\r\n", "\n").trim());
  if (texts.length === 0 && !license) throw new Error(`${name} has no licence, so it cannot be bundled.`);
  const by = author ? ` Its author is ${author.name ?? author}.` : "";
  const text = texts.join("\n\n") || `Its package names this licence, and holds no text of it.${by}`;
  return `${RULE}\n${name} ${version}${license ? ` (${license})` : ""}\n${RULE}\n\n${text}\n`;
}

/** These are not bundled, but the downloads hold them. */
function imageLibrariesNotice(root) {
  const libheif = join(realpathSync(join(root, "node_modules/heic-decode")), "../libheif-js");
  return `${RULE}\nLibraries for images\n${RULE}

Images are decoded by sharp, with libvips, and by heic-decode, with libheif and libde265. These three libraries, and
some that libvips uses, are under the GNU Lesser General Public License, version 3, whose text follows. They are loaded
unchanged from node_modules/@img and node_modules/libheif-js, where you may replace them. The README.md beside libvips
lists each library and its licence. Their sources are at https://github.com/lovell/sharp-libvips and
https://github.com/catdad-experiments/libheif-js.

${readFileSync(join(libheif, "libheif-wasm/LICENSE"), "utf8").trim()}
`;
}

const DESKTOP_NOTICE = `${RULE}\nLibraries for desktops\n${RULE}

Desktops are driven by @trycua/cua-driver, which is loaded with @ubjs/node and @ubjs/core. They are wholly or partly
under the Mozilla Public License 2.0 (https://mozilla.org/MPL/2.0/), and are loaded unchanged from node_modules. Each
one's package.json says where its source is.
`;

/** `metafiles` are esbuild's, with paths from `root`. */
export function noticesFor(root, metafiles) {
  const outputs = metafiles.flatMap((metafile) => Object.values(metafile.outputs));
  const sources = outputs.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = sources.flatMap(
    (path) => /^(?!\(disabled\)).*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  const notices = new Set([...new Set(folders)].map((folder) => noticeOf(join(root, folder))));
  return [
    "The files in this folder contain code of the following packages.\n",
    ...[...notices].sort(),
    imageLibrariesNotice(root),
    DESKTOP_NOTICE,
  ].join("\n");
}
