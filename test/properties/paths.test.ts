import { existsSync, lstatSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { parsePlace } from "@tool-host/agent";
import { decide, DECISIONS, isWithin, locate, MODES } from "@tool-host/core";
import { checkName, toName } from "@tool-host/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { placesIn } from "../../packages/agent/src/machines/tags.ts";
import { property, propertyWith } from "../rig/property.ts";
import { scratch } from "../rig/scratch.ts";
import { textOf, unlessRefused } from "./inputs.ts";

const LINKS = {
  out: "../app-old",
  in: "src",
  up: "..",
  dangling: "../new",
  loop: "loop",
  back: "out/../app/src",
  state: "../state",
};

function workspace() {
  const top = scratch({ "app/src/a": "", "app/.env": "", "app/é/a": "", "app-old/a": "", "state/a": "" });
  const root = join(top, "app");
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, join(root, name));
  return { root, stateFolder: join(top, "state"), spillFolder: join(top, "spill"), now: 0 };
}

const names = fc.constantFrom(
  ...Object.keys(LINKS),
  "..",
  ".",
  "",
  "src",
  "a",
  "app",
  "app-old",
  ".env",
  "e\u0301",
  "\0",
);
const paths = fc
  .tuple(fc.array(names, { minLength: 1, maxLength: 5 }), fc.constantFrom("/", "/", "\\"))
  .map(([steps, slash]) => `./${steps.join(slash)}`);

test("a path leads where the system takes it, through no link, and what is shown leads there too", () => {
  const { root } = workspace();
  fc.assert(
    fc.property(paths, (typed) => {
      const found = unlessRefused(() => locate(root, typed));
      if (!found) return;
      if (existsSync(found.spelled)) expect(found.real).toBe(realpathSync.native(found.spelled));
      for (let at = found.real; at !== dirname(at); at = dirname(at))
        if (existsSync(`${dirname(at)}/`))
          expect(lstatSync(at, { throwIfNoEntry: false })?.isSymbolicLink()).not.toBe(true);
      expect(locate(root, found.shown).real).toBe(found.real);
    }),
    propertyWith(300),
  );
});

const globs = textOf(
  [
    "*",
    "**",
    "/",
    "/",
    "..",
    ".",
    "src",
    "a",
    ".env",
    "out",
    "{",
    ",",
    "}",
    "[",
    "]",
    "(",
    "?",
    "\\",
    "!",
    "-",
  ],
  6,
);
const rulesThat = (decisions: readonly string[]) =>
  fc.record({
    kind: fc.constant("path"),
    match: globs.filter(Boolean),
    decision: fc.constantFrom(...decisions),
  });

test("no path or glob opens the state folder or lifts read-only mode, and a denial only narrows", () => {
  const place = workspace();
  const [kinds, modes] = [fc.constantFrom("read", "write"), fc.constantFrom(...MODES)];
  const ruleLists = fc.array(rulesThat(DECISIONS), { maxLength: 3 });
  fc.assert(
    fc.property(paths, kinds, modes, ruleLists, rulesThat(["deny"]), (typed, kind, mode, rules, denial) => {
      const path = unlessRefused(() => locate(place.root, typed));
      if (!path) return;
      const subject = { name: "T", group: kind, readOnly: kind === "read" };
      const under = (rules) => decide(subject, [{ kind, path }], { ...place, mode, rules }).decision;
      if (isWithin(place.stateFolder, path.real) || (mode === "read-only" && kind === "write"))
        expect(under(rules)).toBe("deny");
      if (mode !== "full" && !`${path.real}/`.startsWith(`${place.root}/`))
        expect(under([])).not.toBe("allow");
      expect([under(rules), "deny"]).toContain(under([...rules, denial]));
    }),
    propertyWith(300),
  );
});

const words = textOf(["a", "b", "A", "/", ":", ",", "@", " ", "-", "lab", "\n", "名", "😀".repeat(31)], 6);

test("any text makes a name that can stand in a place", () => {
  fc.assert(
    fc.property(words, words, (one, other) => {
      const [machine, workspaceId] = [one, other].map((text) => checkName(toName(text, "x"), "It"));
      expect(parsePlace(`${machine}/${workspaceId}`)).toEqual({ machine, workspaceId });
      const places = placesIn([{ id: "0f", name: machine, workspaces: [] }], `${machine}/${workspaceId}`);
      expect(places.map(({ target }) => target)).toEqual([`0f/${workspaceId}`]);
    }),
    property,
  );
});

test("a list of places is refused, or gives each place once and only machines that it names", () => {
  const machines = ["a", "ab", "b"].map((name, at) => ({
    id: `${at}f`,
    name,
    workspaces: ["w"],
    tags: at ? ["lab"] : [],
  }));
  const lists = fc.array(fc.oneof(words, fc.constantFrom("a", "A/w", "ab/x", "b/", "@lab", "@lab/w")), {
    minLength: 1,
    maxLength: 3,
  });
  let most = 0;
  fc.assert(
    fc.property(lists, (typed) => {
      const places = unlessRefused(() => placesIn(machines, typed.join())) ?? [];
      most = Math.max(most, places.length);
      const spelled = places.map(({ machine, workspaceId = "w" }) => `${machine.id}/${workspaceId}`);
      expect(new Set(spelled).size).toBe(places.length);
      const named = typed
        .join()
        .split(",")
        .map((each) => each.trim().split("/")[0].toLowerCase());
      for (const { id, name, tags } of places.map(({ machine }) => machine))
        expect([id, id[0], name, ...tags.map((tag) => `@${tag}`)].some((word) => named.includes(word))).toBe(
          true,
        );
    }),
    property,
  );
  expect(most).toBeGreaterThan(1);
});
