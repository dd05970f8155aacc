import { expect, test } from "vitest";
import { effectKindsOf } from "./core-effects.ts";
import { decide } from "./decide.ts";
import { defineEffect, type EffectKind } from "./effect.ts";
import { MODES, type Rule, ruleSchema } from "./rules.ts";

const siteEffect = (more: Partial<EffectKind<{ name: string }>> = {}) =>
  defineEffect<{ name: string }>({
    kind: "site",
    classify: () => ({ changes: true, usually: "needs-approval" }),
    describe: () => ({ code: "site", en: "", zh: "" }),
    rules: {
      about: "",
      label: { en: "", zh: "" },
      example: "a",
      matches: (match, { name }) => match === name,
    },
    ...more,
  });

const rule = (kind: string, match: string, decision: Rule["decision"]) => ({ kind, match, decision });

/** The decision about the site `a`, and the code of its reason. */
function ruling(kind, policy) {
  const folders = { root: "/w", stateFolder: "/s", spillFolder: "/s/1" };
  const { decision, findings } = decide(
    { name: "Fetch", group: "web", readOnly: false },
    [kind.of({ name: "a" })],
    { mode: "workspace", rules: [], now: 0, ...folders, effectKinds: [kind], ...policy },
  );
  return `${decision} ${findings[0]?.reason.code}`;
}

test.each(MODES)("an effect that nobody declares is denied in %s mode, whatever the rules allow", (mode) => {
  const rules = [rule("site", "a", "allow"), rule("tool", "Fetch", "allow"), rule("group", "web", "allow")];
  for (const effectKinds of [undefined, [siteEffect({ kind: "other" })]])
    expect(ruling(siteEffect(), { mode, rules, effectKinds })).toBe("deny unknown-effect");
});

test("refine lifts a question, but no denial", () => {
  const site = siteEffect({
    refine: () => ({ decision: "allow", reason: { code: "lifted", en: "", zh: "" } }),
  });
  expect(ruling(site, {})).toBe("allow lifted");
  expect(ruling(site, { mode: "read-only" })).toBe("deny mode");
  for (const denial of [
    rule("site", "a", "deny"),
    rule("tool", "Fetch", "deny"),
    rule("group", "web", "deny"),
  ])
    for (const mode of MODES) expect(ruling(site, { mode, rules: [denial] })).toBe("deny rule");
});

test.each([{}, { program: "starts" as const }, { command: "curl" }])(
  "an effect's own rule beats a tool's, but not a denial: %o",
  (more) => {
    const site = siteEffect({ classify: () => ({ changes: true, usually: "needs-approval", ...more }) });
    const under = (...rules: Rule[]) => ruling(site, { rules });
    expect(under(rule("site", "b", "allow"))).toBe("needs-approval mode");
    expect(under({ ...rule("site", "a", "allow"), expiresAt: new Date(0).toISOString() })).toBe(
      "needs-approval mode",
    );
    expect(under(rule("site", "a", "allow"), rule("tool", "Fetch", "needs-approval"))).toBe("allow rule");
    expect(under(rule("site", "a", "deny"), rule("tool", "Fetch", "allow"))).toBe("deny rule");
    expect(under(rule("site", "a", "allow"), rule("group", "web", "deny"))).toBe("deny rule");
  },
);

test("a rule can be stored only for a kind that has rules, and without the keys of other kinds", () => {
  const takes = (kinds, more = {}) =>
    ruleSchema(kinds).safeParse({ ...rule("site", "a", "deny"), ...more }).success;
  expect(takes([siteEffect()])).toBe(true);
  expect(takes([])).toBe(false);
  expect(takes([siteEffect({ rules: undefined })])).toBe(false);
  expect(takes([siteEffect()], { access: "read" })).toBe(false);
});

test("a kind belongs to one capability, and none of the core's to any", () => {
  const declaring = (id: string, kind: string) => ({ id, effects: [siteEffect({ kind })] });
  expect(effectKindsOf([declaring("web", "site"), { id: "bare" }, declaring("net", "port")])).toHaveLength(2);
  expect(() => effectKindsOf([declaring("web", "site"), declaring("browser", "site")])).toThrow(
    /browser.*site.*web/,
  );
  for (const kind of ["read", "write", "command", "loss", "tool", "group", "path"])
    expect(() => effectKindsOf([declaring("web", kind)])).toThrow(kind);
});
