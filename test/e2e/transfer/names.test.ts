import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

const TOOL = "RemoteToolHost.Transfer";
let rig, talk;
let made = 0;
/** Each end's person says yes, and is known to have been asked. */
const asked = [];

beforeAll(async () => {
  rig = await pair({ defer, approver: "agent" });
  for (const glob of ["layoffs.txt", "vault"]) await rig.host.ok("policy", "path", glob, "deny");
  await rig.host.ok("policy", "path", "salaries.csv", "needs-approval");
  talk = await rig.connect({ onApproval: ({ reasons }) => (asked.push(reasons), true) });
});

/** New folders in the two workspaces, and a transfer from the one to the other. */
function ends(direction, files, present = {}) {
  const name = `tree-${++made}`;
  const [here, there] = [talk.localDir, rig.dir].map((dir) => join(dir, name));
  const [source, destination] = direction === "upload" ? [here, there] : [there, here];
  writeFiles(source, files);
  writeFiles(destination, present);
  const copy = async (more = {}) => {
    const result = await talk.call(TOOL, { direction, localPath: name, remotePath: name, ...more });
    return { ...result, asked: asked.splice(0) };
  };
  return { name, source, destination, copy };
}

/** The one answer that a dry run gives to each of these globs. */
async function sameAnswer(copy, globs, more = {}) {
  const answers = [];
  for (const glob of globs) answers.push(await copy({ exclude: [glob], dryRun: true, ...more }));
  expect(answers).toEqual(globs.map(() => answers[0]));
  return answers[0];
}

describe("a glob that matches a name which the caller may not see", () => {
  test("changes nothing in a download with a denied file, which is left out and said to be", async () => {
    const { copy, destination } = ends("download", { "a.txt": "a", "sub/layoffs.txt": "secret" });
    const answer = await sameAnswer(copy, ["lay*", "lax*", "layoffs.txt", "sub/???????.txt", "{x,lay}*"]);
    expect(answer).toMatchObject({ data: { files: 1, bytes: 1, withheld: true }, asked: [] });
    expect(JSON.stringify(answer)).not.toContain("layoffs");
    expect(codeOf(await copy())).toBe("PolicyDenied");
    expect((await copy({ exclude: ["layoffs.txt"] })).text).toContain("not all of the source");
    expect(readTree(destination)).toEqual({ "a.txt": "a" });
    expect(await copy({ exclude: ["lay*"] })).toEqual(await copy({ exclude: ["lax*"] }));
  });

  test("nor with a denied folder, a denied link, or a link to a denied file", async () => {
    const { copy, source } = ends("download", { "a.txt": "a", "vault/plans": "x", "sub/b.txt": "b" });
    symlinkSync("nowhere", join(source, "sub/layoffs.txt"));
    symlinkSync("vault/plans", join(source, "merger"));
    const answer = await sameAnswer(copy, ["vau*", "vax*", "vault/", "pl*", "lay*", "mer*"]);
    expect(answer.data).toMatchObject({ files: 2, withheld: true });
  });

  test("nor with a rule that holds for the way by which the source is named", async () => {
    const { copy, source } = ends("download", { "sub/a.txt": "a", "sub/board.txt": "x" });
    await rig.host.ok("policy", "path", "**/way/sub/board.*", "deny");
    symlinkSync(source, join(source, "way"));
    const answer = await sameAnswer(copy, ["boa*", "box*"], { remotePath: join(source, "way/sub") });
    expect(answer.data).toMatchObject({ files: 1, withheld: true });
  });

  test("nor whether the transfer is over the limit", async () => {
    await rig.host.ok("config", "set", "maxTransferBytes", "1KiB");
    const { copy } = ends("download", { "a.txt": "a", "layoffs.txt": Buffer.alloc(4096) });
    const answer = await sameAnswer(copy, ["lay*", "lax*"]).finally(() =>
      rig.state.config.unset("maxTransferBytes"),
    );
    expect(codeOf(answer)).toBe("ok");
  });

  test.for(["upload", "download"])("nor whether the %s asks about a secret", async (direction) => {
    const { copy, destination } = ends(direction, { "a.txt": "a", "client-acme.pem": "x" });
    for (const glob of ["client-a*", "client-b*", "*e.pem", "client-???e.pem", "[a-c]*.pem"])
      expect((await copy({ exclude: [glob], dryRun: true })).asked, glob).toEqual([
        [expect.stringMatching(/client-acme.pem: it may hold a secret/)],
      ]);
    await copy({ exclude: ["client-a*"] });
    expect(readTree(destination)).toEqual({ "a.txt": "a" });
  });

  test("nor the one question about a folder outside the workspace, with a file that a rule asks about", async () => {
    const remotePath = scratch({ "a.txt": "a", "b.log": "b", "salaries.csv": "x" });
    const { copy } = ends("download", {});
    const [hit, miss] = [
      await copy({ remotePath, exclude: ["sal*"] }),
      await copy({ remotePath, exclude: ["sax*"] }),
    ];
    expect([hit.asked.length, hit.data.files]).toEqual([1, 2]);
    expect(miss.asked).toEqual(hit.asked);
  });

  test("nor what pull prints, and policy check agrees with it", async () => {
    const { name } = ends("download", { "a.txt": "a", "layoffs.txt": "x" });
    const { agent, host } = await pair({ dir: join(rig.dir, name) });
    await host.ok("policy", "path", "layoffs.txt", "deny");
    const pull = (glob) => agent.run(["pull", "box:", "copy", "--dry-run", "--exclude", glob]);
    const printed = await pull("lay*");
    expect([await pull("lax*"), printed.stdout]).toEqual([printed, expect.stringContaining("not all of")]);
    expect(printed.stderr).toContain("incomplete");
    const input = JSON.stringify({
      direction: "download",
      localPath: "copy",
      remotePath: ".",
      exclude: ["lax*"],
    });
    expect((await host.json("policy", "check", TOOL, input)).decision).toBe("allow");
  });
});

test.for(["upload", "download"])(
  "with an exclude, the %s leaves out no secret unasked",
  async (direction) => {
    const secrets = { ".env.local": "x", "tls/a.pem": "y" };
    const { copy, destination } = ends(direction, { "a.txt": "a", "b.log": "b", ...secrets });
    for (const exclude of [
      [".env.local", "tls/a.pem"],
      [".env*", "*.pem"],
      [".env.*", "**/*.pem"],
    ]) {
      const { asked, data } = await copy({ exclude: [...exclude, "*.log"] });
      expect([asked, data.withheld, readTree(destination)]).toEqual([[], undefined, { "a.txt": "a" }]);
    }
    const { asked, data } = await copy({ exclude: ["*.log", "build-*"] });
    expect([asked.length, data.withheld]).toEqual([1, undefined]);
    expect(readTree(destination)).toEqual({ "a.txt": "a", ...secrets });
  },
);

test("push with an exclude sends the sender's own secret files", async () => {
  const { agent, dir } = await pair();
  await agent.ok("push", scratch({ ".env": "x", "b.log": "b" }), "box:site", "--exclude", "*.log");
  expect(readTree(join(dir, "site"))).toEqual({ ".env": "x" });
});

const LOOK_ALIKES = [
  ["an accent in two parts", "caf\u00e9.txt", "cafe\u0301.txt"],
  ["a no-break space", "my notes.txt", "my\u00a0notes.txt"],
  ["a narrow space", "9.41 AM.png", "9.41\u202fAM.png"],
  ["a zero-width space", "notes.txt", "no\u200btes.txt"],
  ["a space at the end", "notes.txt", "notes.txt "],
];

describe.each(["upload", "download"])("in each %s", (direction) => {
  test.for(LOOK_ALIKES)(
    "%s makes no twin of a file that is there, or of another in it",
    async ([, ...names]) => {
      for (const [old, sent] of [names, names.toReversed()]) {
        const present = { [`sub/${old}`]: "old" };
        const { copy, destination } = ends(direction, { a: "", [`sub/${sent}`]: "new" }, present);
        for (const more of [{}, { overwrite: true }, { dryRun: true }])
          expect(codeOf(await copy(more))).toBe("NameRefused");
        expect(readTree(destination)).toEqual(present);
      }
      const both = ends(direction, Object.fromEntries(names.map((name) => [`sub/${name}`, ""])));
      expect((await both.copy()).error).toMatchObject({ code: "NameRefused", detail: { files: 0 } });
    },
  );

  test.for(LOOK_ALIKES)("%s does not make an exclude miss", async ([, ...names]) => {
    for (const [glob, name] of [names, names.toReversed()]) {
      const { copy, destination } = ends(direction, { a: "", [name]: "", [`sub/${name}/b`]: "" });
      expect(codeOf(await copy({ exclude: [glob] }))).toBe("ok");
      expect(readTree(destination)).toEqual({ a: "" });
    }
  });

  test("no twin is made of a folder, nor of the destination or a folder above it", async () => {
    const { copy, name, destination } = ends(direction, { "my\u00a0docs/a": "" }, { "my docs/b": "" });
    const to = (path) => ({ [direction === "upload" ? "remotePath" : "localPath"]: `${name}/${path}` });
    for (const more of [{}, to("my\u00a0docs"), to("my\u200b docs/new/deep")])
      expect(codeOf(await copy(more))).toBe("NameRefused");
    expect(readdirSync(destination)).toEqual(["my docs"]);
  });

  test("twins that are both there already are brought up to date", async () => {
    const twins = (text) => ({ "a b": text, "a\u00a0b": text });
    const { copy, destination } = ends(direction, twins("new"), twins("old"));
    expect(codeOf(await copy({ overwrite: true }))).toBe("ok");
    expect(readTree(destination)).toEqual(twins("new"));
  });

  test("a wide star is no wildcard, and a whole path excludes what it names", async () => {
    const { copy, source, destination } = ends(direction, {
      "a.txt": "",
      "\uff0a.txt": "",
      "sub/b": "",
      "sub/c": "",
    });
    expect(codeOf(await copy({ exclude: ["\uff0a.txt", join(source, "sub/b")] }))).toBe("ok");
    expect(readTree(destination)).toEqual({ "a.txt": "", "sub/c": "" });
  });
});

test.for(["layoffs.txt\u200b", "lay\u00adoffs.txt", "vault\u00a0/plans"])(
  "a name that looks like a denied one, such as %j, is neither uploaded nor downloaded",
  async (name) => {
    expect(codeOf(await ends("upload", { [name]: "x" }).copy())).toBe("PolicyDenied");
    const { copy, destination } = ends("download", { a: "", [name]: "x" });
    expect(codeOf(await copy())).toBe("PolicyDenied");
    await copy({ exclude: ["*.log"] });
    expect(readTree(destination)).toEqual({ a: "" });
  },
);
