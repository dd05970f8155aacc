import { expect, test } from "vitest";
import { readLine } from "./command-line.ts";
import { prefixProblem, ruleWarning } from "./command-rules.ts";
import { decide } from "./decide.ts";

const rule = (match, decision) => ({ kind: "command", match, decision });

/** The lines that are not given `expected`. */
function strays(lines, expected, { mode, rules, shell = "/bin/bash" }) {
  const policy = { mode, rules, now: 0, root: "/w", stateFolder: "/s", spillFolder: "/s/1", readLine };
  const subject = { name: "Exec", group: "exec", readOnly: false };
  return lines.filter(
    (line) => decide(subject, [{ kind: "command", line, shell }], policy).decision !== expected,
  );
}

const allowing = {
  mode: "workspace",
  rules: ["git status", "wc", "printf"].map((match) => rule(match, "allow")),
};
const denying = { mode: "full", rules: [rule("rm", "deny"), rule("git push", "deny")] };

test("an allow covers literal words, however they are quoted or joined", () => {
  const lines = [
    ...[
      "git  status -s",
      `'git' "sta"tus`,
      String.raw`'git' 'status' 'it'\''s $(x) *' ''`,
      "git status \\\n -s",
    ],
    ...[
      "git status src/*.ts ./* HEAD~1 @{u} é",
      `git status "a b$" # rm x`,
      "git status 2>&1 >/dev/null </dev/null",
    ],
    ...["git status | wc -l && wc a; wc b &", "(git status) || { wc; } 2>&1", "! wc\nwc"],
  ];
  for (const shell of ["/bin/bash", "/bin/sh"])
    expect(strays(lines, "allow", { ...allowing, shell })).toEqual([]);
});

test("an allow covers nothing else", () => {
  const lines = [
    ...[
      "git",
      "git statusx",
      "'git status'",
      "Git status",
      "/usr/bin/git status",
      "env git status",
      "git stat*",
    ],
    ...[
      "wc $X",
      'wc "$X"',
      "wc `wc`",
      "wc $(wc)",
      "wc <(wc)",
      "wc $((1))",
      "wc ~",
      "wc a=~",
      "wc {a,b}",
      "wc $'a'",
    ],
    ...["wc *", "wc -*", "wc ''*", "wc [-]l", "wc @(a)", "X=1 wc", "PATH=.; wc", "printf -v PATH .; wc"],
    ...[
      "wc <a",
      "wc >>a",
      "wc >&a",
      "wc &>a",
      "wc {x}>/dev/null",
      "wc <<<a",
      "wc <<E\na\nE",
      "(wc) >a",
      ">a",
    ],
    ...[
      "wc() { wc; }; wc",
      "for PATH in .; do wc; done",
      "for PATH in .; do wc; done 2>&1",
      "if wc; then wc; fi",
    ],
    ...["coproc wc", "time wc", "[[ a ]] && wc", "((x)); wc", "wc 'a", "wc &&", "wc )", "wc\r", "# wc"],
    ...["(".repeat(20_000) + "wc", `wc ${"a".repeat(200_000)}`],
  ];
  expect(strays(lines, "needs-approval", allowing)).toEqual([]);
});

test("what sh reads otherwise than bash is allowed for bash alone", () => {
  const lines = ["wc &>/dev/null rm x"];
  expect(strays(lines, "allow", allowing)).toEqual([]);
  for (const policy of [allowing, denying])
    expect(strays(lines, "needs-approval", { ...policy, shell: "/bin/sh" })).toEqual([]);
});

test("a deny finds its command by any path, nested and behind wrappers", () => {
  const lines = [
    ...[
      "/bin/rm x",
      "\\rm x",
      "r''m x",
      "RM.exe x",
      "X=1 rm $Y >z",
      "git 'push' -f",
      "time rm x",
      "rm x; if",
    ],
    ...["a $(b `rm x`)", 'a "${b:-$(rm x)}"', "a <(rm x)", "X=$(rm x)", "a <<E\n$(rm x)\nE", "a >$(rm x)"],
    ...["sh -c 'X=1 rm x'", "sh -c 'rm x' $Y", "xargs -IJ rm J", "su -c 'rm x'"],
    ...["f() { rm x; }", "while a; do rm x; done", "case a in a) rm x;; esac", "[[ $(rm x) ]]"],
    ...[
      "env -i A=1 rm x",
      "sudo -u me nice -n 5 rm x",
      "timeout 5s git push",
      "flock f rm x",
      "command -- rm x",
    ],
    ...["a | xargs -0 rm", "xargs -I % rm %", "find . -exec rm {} +", "xargs sh -c 'rm \"$1\"' _"],
    ...["sh -c 'a; rm x'", `bash -lc "sh -c 'git push'"`, "eval git push", "trap 'rm x' EXIT", "cmd /c rm x"],
  ];
  expect(strays(lines, "deny", denying)).toEqual([]);
});

test("a deny asks about what may be its command", () => {
  const lines = [
    ...[
      "$X a",
      "$(a) b",
      "/bin/r? x",
      "{rm,x}",
      "$'\\x72m' x",
      "git $X",
      "git pu*",
      "git -C app push",
      "a 'b",
    ],
    ...["a | sh -C", "alias a='rm x'", "a | sudo su"],
    ...["sudo $X", 'sh -c "$X"', 'eval "$X"', "a | sh", "a | bash -s x", "source <(a)", "env -S 'rm x'"],
    ...[
      "a | xargs git",
      "xargs -I % sh -c %",
      "find . -exec {} ';'",
      "pwsh -enc cgBtAA==",
      `${"env ".repeat(300)}a`,
    ],
  ];
  expect(strays(lines, "needs-approval", denying)).toEqual([]);
});

test("a deny leaves other commands alone", () => {
  const lines = [
    ...["echo rm", "rmdir a", "git rm a", "git stash push", "git log $X", "ls * >$F", "X=1", "command -v rm"],
    ...[
      "sudo grep rm a",
      "xargs -I % wc %",
      "sh -c 'echo rm'",
      "bash build.sh",
      "for a in *; do wc $a; done",
    ],
    ...["[ -f a ] && . ./env.sh", "cat <<'E'\n$(rm x)\nE"],
  ];
  expect(strays(lines, "allow", denying)).toEqual([]);
});

test.each(["C:\\PowerShell\\7\\pwsh.exe", "powershell", "CMD.EXE", "/bin/zsh", "fish"])(
  "%s gets plain words only",
  (shell) => {
    const beyond = [
      "wc; wc",
      "wc | wc",
      "wc 'a'",
      "wc %X%",
      "wc $X",
      "wc @a",
      "wc (a)",
      "wc 2>&1",
      "wc\nwc",
      "wc ^a",
    ];
    expect(strays(["git status -s src/a.ts"], "allow", { ...allowing, shell })).toEqual([]);
    for (const policy of [allowing, denying])
      expect(strays(beyond, "needs-approval", { ...policy, shell })).toEqual([]);
    expect(strays(["rm x", "rm 'x'", "a; git.exe push"], "deny", { ...denying, shell })).toEqual([]);
  },
);

test("a prefix is plain words that begin with a program", () => {
  const good = [
    "git",
    " git  status ",
    "./run.sh --mode=fast",
    "g++ -O2",
    "git diff HEAD~1",
    "npm run test:unit",
  ];
  const bad = [
    " ",
    "git *",
    "a && b",
    "a\nb",
    "'a'",
    "$X",
    "~/a",
    "a >b",
    "X=1 make",
    "if",
    "time make",
    "-rf",
    "bin/",
  ];
  expect([...good, ...bad].filter((prefix) => prefixProblem(prefix) === undefined)).toEqual(good);
});

test("allowing what runs anything warns", () => {
  const wide = [
    "bash",
    "/bin/sh -c",
    "python3.12",
    "node -e",
    "env",
    "sudo -n bash",
    "timeout 5",
    "xargs",
    "uv run",
  ];
  const narrow = [
    "git status",
    "python3 -m pytest",
    "node --version",
    "sudo systemctl status",
    "bash build.sh",
  ];
  expect([...wide, ...narrow].filter((prefix) => ruleWarning(rule(prefix, "allow")))).toEqual(wide);
  expect(ruleWarning(rule("bash", "deny"))).toBeUndefined();
});
