import { mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { mcpClient } from "../../rig/mcp.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

const skill = (name, body = `Do ${name}.`) =>
  `---\nname: ${name}\ndescription: About ${name}\n---\n${body}\n`;
let rig, directory, linked, more;

beforeAll(async () => {
  more = scratch({ "extra/skill.md": skill("extra"), "loose.txt": "loose" }, defer);
  rig = await pair({ defer, mode: "full", config: { skillFolders: more } });
  directory = join(rig.agent.home, "agent/skills");
  linked = scratch({ "SKILL.md": skill("linked"), "notes.txt": "linked notes" }, defer);
  writeFiles(directory, {
    "report/SKILL.md": skill("report"),
    "report/scripts/run.sh": "echo reported",
    "report/.env": "TOKEN=1",
    "ported/SKILL.md": skill("ported", "Anywhere."),
    "ported/variants/box/SKILL.md": "On box.",
    "ported/variants/linux/SKILL.md": "On Linux.",
    "ported/variants/windows/SKILL.md": "On Windows.",
    "manual/SKILL.md": "---\ndisable-model-invocation: true\n---\nBy request.",
    "broken/SKILL.md": "---\nname: broken",
  });
  symlinkSync(linked, join(directory, "linked"));
  symlinkSync(join(rig.agent.home, "agent/credentials.json"), join(directory, "report/keys"));
});

test("while the route is remote, a skill is read, and its script is sent and run, with no question", async () => {
  const talk = await rig.connect();
  const viewed = await talk.call("SkillView", { name: "Report" });
  expect(viewed).toMatchObject({
    target: "local",
    data: { path: join(directory, "report"), variant: "default" },
  });
  expect(viewed.text).toMatch(/Files: SKILL.md, keys, scripts\/run.sh\n.*\n\nDo report.$/);
  const localPath = join(viewed.data.path, "scripts");
  const read = await talk.call("ReadFile", { path: join(localPath, "run.sh"), target: "local" });
  expect(read.data.content).toBe("echo reported");
  const found = await talk.call("GrepFiles", {
    pattern: "reported|TOKEN",
    path: viewed.data.path,
    target: "local",
  });
  expect(found.data.matches.map(({ text }) => text)).toEqual(["echo reported"]);
  await talk.call("RemoteToolHost.Transfer", { direction: "upload", localPath, remotePath: "scripts" });
  expect((await talk.call("Exec", { command: "sh scripts/run.sh" })).data.output).toBe("reported\n");
});

test("a skill opens up nothing but its own files, and those only for reading", async () => {
  const talk = (await rig.library()).conversation();
  const read = async (...path) => codeOf(await talk.call("ReadFile", { path: join(...path) }));
  const write = async (...path) =>
    codeOf(await talk.call("WriteFile", { path: join(...path), content: "x" }));
  expect((await talk.call("SkillView", { name: "linked" })).data.path).toBe(realpathSync(linked));
  expect([await read(linked, "notes.txt"), await read(more, "extra/skill.md")]).toEqual(["ok", "ok"]);
  expect(await read(more, "loose.txt")).toBe("ApprovalDeclined");
  expect(await read(directory, "report/.env")).toBe("ApprovalDeclined");
  expect(await read(directory, "report/keys")).toBe("PolicyDenied");
  expect(await read(directory, "../machines.json")).toBe("PolicyDenied");
  expect(await write(directory, "report/SKILL.md")).toBe("PolicyDenied");
  expect(await write(linked, "SKILL.md")).toBe("ApprovalDeclined");
  expect(readFileSync(join(linked, "SKILL.md"), "utf8")).toBe(skill("linked"));
});

test("the variant follows the route, unless one is named", async () => {
  const talk = await rig.connect({}, { plan: true });
  const view = (input = {}, on = talk) => on.call("SkillView", { name: "ported", ...input });
  expect((await view()).data).toMatchObject({ variant: "box", path: join(directory, "ported/variants/box") });
  expect((await view({ variant: "windows" })).text).toMatch(/On Windows.$/);
  expect((await view({ variant: "window" })).error.message).toContain("Did you mean windows?");
  expect((await view({}, talk.agent.conversation({ route: "gone" }))).text).toMatch(/Anywhere.$/);
  await talk.call("RemoteToolHost.Disconnect");
  expect((await view()).data.variant).toBe(process.platform === "linux" ? "linux" : "default");
  expect((await view({ name: "portd" })).error.message).toContain("Did you mean ported?");
});

test("skill list shows a project's skills too, which can neither replace one nor lead out", async () => {
  const project = scratch({
    ".claude/skills/own/SKILL.md": skill("own"),
    ".agents/skills/report/SKILL.md": skill("report"),
    ".claude/skills/README.md": "About these.",
    ".claude/skills/loose.md": skill("loose"),
    ".claude/skills/pack/deep/SKILL.md": skill("deep"),
    ".env": "TOKEN=1",
  });
  symlinkSync(scratch({ "SKILL.md": skill("out") }), join(project, ".agents/skills/out"));
  mkdirSync(join(project, ".agents/skills/secret"));
  symlinkSync(join(project, ".env"), join(project, ".agents/skills/secret/SKILL.md"));
  const { skills, problems } = await rig.agent.json("skill", "list", "--workspace", project);
  expect(skills.map(({ name }) => name)).toEqual(["linked", "manual", "ported", "report", "extra", "own"]);
  expect(skills[2].variants).toEqual(["box", "linux", "windows"]);
  expect(problems.map(({ problem }) => problem)).toEqual([
    "line 1: no later --- line closes this one",
    "it is a link that leads out of the workspace",
    `the name report is taken by ${join(directory, "report")}`,
    "it is a link to a file that may hold a secret",
    `a skill is a folder, such as ${join(project, ".claude/skills/NAME/SKILL.md")}`,
    "it is one folder too deep",
  ]);
});

test("an MCP client is given the list", async () => {
  const { client, call } = await mcpClient(rig.agent);
  expect(client.getInstructions()).toContain("\n- report: About report\n");
  expect(client.getInstructions()).not.toContain("manual");
  expect((await call("SkillView", { name: "manual" })).text).toContain("By request.");
});

test("the list that a model gets is bounded, and a skill past its end can still be read", async () => {
  const names = Array.from({ length: 150 }, (_, at) => `z${at}-`.padEnd(250, "z"));
  writeFiles(more, Object.fromEntries(names.map((name, at) => [`z${at}/SKILL.md`, skill(name)])));
  const talk = rig.inviter.conversation();
  const { text } = await talk.call("SkillView", {});
  expect(text.length).toBeLessThan(25_000);
  expect(text).toMatch(/\n\d+ more are not listed\.$/);
  expect((await talk.call("SkillView", { name: names[99] })).text).toContain(`Do ${names[99]}.`);
});
