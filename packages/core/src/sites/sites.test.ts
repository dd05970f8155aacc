import { networkInterfaces } from "node:os";
import { expect, test } from "vitest";
import { destinationOf, localityOf, readSitePattern } from "./address.ts";
import { judgeSite } from "./authorizer.ts";
import { allowsSomeSite, listing, siteAt } from "./effect.ts";

test.each([
  ["Example.ORG", "example.org"],
  ["https://Example.org/", "example.org"],
  ["HTTP://example.org.:8080", "example.org:8080"],
  ["https://example.org:443", "example.org:443"],
  ["http://localhost", "localhost:80"],
  ["\u00a0example.org\u200b\r\n", "example.org"],
  ["ｅｘａｍｐｌｅ。org：８１", "example.org:81"],
  ["*.Bücher.example", "*.xn--bcher-kva.example"],
  ["пример.рф", "xn--e1afmkfd.xn--p1ai"],
  ["0:0::1", "[::1]"],
  ["[2001:DB8::0:1]:3000", "[2001:db8::1]:3000"],
  ["[::ffff:127.0.0.1]:3000", "127.0.0.1:3000"],
  ["*", "*"],
])("%j is stored as %s, which reads as itself", (typed, pattern) => {
  expect([readSitePattern(typed), readSitePattern(pattern)]).toEqual([{ pattern }, { pattern }]);
});

test.each([
  ...["", "https://", "example.org/path", "example.org?a", "me@example.org", "ftp://example.org"],
  ...["example.org\u00a0example.net", "example.org,example.net", "ex%61mple.org", "ex\u0430mple.org"],
  ...["*example.org", "a.*.org", ".example.org", "a..org", "*.10.0.0.1", "10.0.*", "10.0.0.0/8"],
  ...["example.org:0", "example.org:65536", "example.org:*", "3000", ":3000", "010.0.0.1", "\u202egro.a"],
])("%j is refused", (typed) => expect(readSitePattern(typed)).toEqual({ problem: expect.any(String) }));

test.each([
  ["example.org:443", "name"],
  ["EXAMPLE.org.:80", "name"],
  ["a.example.org:443", undefined],
  ["notexample.org:443", undefined],
  ["example.org.example.com:443", undefined],
  ["a.b.example.net:443", "wildcard"],
  ["example.net:443", undefined],
  ["badexample.net:443", undefined],
  ["localhost:8080", "name"],
  ["localhost:8081", undefined],
  ["127.0.0.1:8080", undefined],
  ["[0::1]:1", "name"],
])("the list of domains: %s", (authority, expected) => {
  const domains = ["example.org", "*.example.net", "localhost:8080", "[::1]"];
  expect(listing(domains, destinationOf(authority))).toBe(expected);
});

test.each([
  "",
  "example.org",
  "example.org:0",
  "example.org:65536",
  "a@example.org:80",
  "a/.example.net:80",
  "a\0.b:80",
  "example.org..:443",
  "127.0.0.1..:80",
  ".example.org:443",
])("%j is no destination", (authority) => expect(destinationOf(authority)).toBeUndefined());

test("this machine, its link and private networks are told from the rest", () => {
  const near = ["127.0.0.2", "0.0.0.0", "::1", "::ffff:127.0.0.1", "169.254.1.1", "fe80::1"];
  const own = Object.values(networkInterfaces()).flatMap((list) => list.map(({ address }) => address));
  const internal = [...near, ...own, "10.1.2.3", "172.17.0.1", "::ffff:192.168.1.1", "100.64.0.1", "fd00::1"];
  expect([...internal, "203.0.113.77", "2001:db8::77"].filter(localityOf)).toEqual(internal);
});

/** The decision about `authority`, under rules such as `example.org deny web`. */
function judged(authority, lines, { domains = [], use = "sandbox", ...more } = {}) {
  const rules = lines
    .map((line) => line.split(" "))
    .map(([match, decision, only]) => ({ kind: "site", match, decision, use: only }));
  const site = siteAt(destinationOf(authority), use, { get: () => domains });
  return judgeSite(site, { mode: "sandbox", rules, now: 0, ...more }).decision;
}

const ASK = "needs-approval";

test.each([
  ["a.test:443", [], { mode: "read-only" }, "deny"],
  ["a.test:443", ["a.test allow"], { mode: "read-only" }, "deny"],
  ["a.test:443", [], { mode: "workspace" }, ASK],
  ["a.test:443", [], {}, ASK],
  ["a.test:443", [], { mode: "full" }, "allow"],
  ["a.test:443", ["A.test. deny"], { mode: "full" }, "deny"],
  ["a.test:443", ["a.test allow", "*.test deny"], {}, "deny"],
  ["a.test:443", ["a.test allow web"], {}, ASK],
  ["a.test:443", ["a.test allow web"], { use: "web" }, "allow"],
  ["a.test:443", [], { domains: ["a.test"] }, "allow"],
  ["a.test:443", [], { domains: ["a.test"], use: "browser" }, ASK],
  ["a.test:443", ["a.test deny"], { domains: ["a.test"] }, "deny"],
  ["a.test:443", [`a.test ${ASK}`], { domains: ["a.test"] }, ASK],
  ["a.test:443", ["* allow"], {}, "allow"],
  ["10.0.0.1:443", ["* allow"], {}, ASK],
  ["[::1]:3000", ["127.0.0.1:3000 deny"], { mode: "full" }, "deny"],
  ["[::ffff:7f00:2]:3000", ["localhost deny"], { mode: "full" }, "deny"],
  ["127.0.0.2:3000", ["127.0.0.1:3000 allow"], {}, ASK],
  ["localhost:7", ["localhost allow"], { mode: "full", ownPorts: new Set([7]) }, "deny"],
])("%s under %j and %o: %s", (authority, rules, more, decision) => {
  expect(judged(authority, rules, more)).toBe(decision);
});

test("only a yes that holds for the sandbox now counts as allowing it some site", () => {
  const rule = { kind: "site", match: "a.test", decision: "allow" };
  const allows = (rules, granted = [], domains = []) =>
    allowsSomeSite({ rules, now: Date.now(), granted: new Set(granted) }, { get: () => domains });
  const others = [
    { use: "web" },
    { decision: "deny" },
    { kind: "path" },
    { expiresAt: "2001-01-01T00:00:00Z" },
  ];
  const unrelated = others.map((other) => ({ ...rule, ...other }));
  expect(allows(unrelated, ["site web a.test", "typing 1"])).toBe(false);
  expect([allows([rule]), allows([], ["site sandbox a.test"]), allows([], [], ["a.test"])]).not.toContain(
    false,
  );
});

test("a rule that lets a tool run opens no site", () => {
  const rules = [
    { kind: "tool", match: "Exec", decision: "allow" },
    { kind: "group", match: "exec", decision: "allow" },
  ];
  expect(judged("a.test:443", [], { rules })).toBe(ASK);
});
