import { inviteLink, parseInvite, satelliteLink } from "@tool-host/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { property } from "../rig/property.ts";
import { damage, textOf, unlessRefused } from "./inputs.ts";

const hex = (length: number) =>
  fc.uint8Array({ minLength: length, maxLength: length }).map((array) => Buffer.from(array).toString("hex"));

const hubUrl = fc
  .tuple(
    fc.constantFrom("http://", "https://"),
    fc.oneof(
      fc.domain(),
      fc.ipV4(),
      fc.ipV6().map((address) => `[${address}]`),
    ),
    fc.constantFrom("", ":47600", ":8443"),
    fc.array(fc.constantFrom("/i", "/e", "/hub", "/a%20b", "/0f", "/~x"), { maxLength: 3 }),
  )
  .map((parts) => parts.flat().join(""))
  .filter((url) => URL.canParse(url))
  .map((url) => new URL(url).href.replace(/\/$/, ""));

const invites = fc.record({ hubUrl, id: hex(10), secret: hex(16), fingerprint: hex(16) });
const links = fc.constantFrom(inviteLink, satelliteLink);

test("a link gives its invite back, however it is wrapped and pasted", () => {
  const around = fc.constantFrom(
    ["", ""],
    ['"', '"'],
    ["<", ">"],
    ["Join (", ")."],
    ["tool-host join '", "' --workspace ."],
  );
  const gap = fc.constantFrom("", "\n", "\r\n  ", "\u200b");
  fc.assert(
    fc.property(invites, links, around, gap, fc.nat(), (invite, linkOf, [before, after], gap, where) => {
      const link = linkOf(invite);
      const at = where % link.length;
      expect(parseInvite(before + link.slice(0, at) + gap + link.slice(at) + after)).toEqual(invite);
    }),
    property,
  );
});

test("a link that is cut short anywhere is refused, without its secret", () => {
  fc.assert(
    fc.property(invites, links, fc.integer({ min: 1, max: 90 }), (invite, linkOf, lost) => {
      const secret = inviteLink(invite).slice(-43, -30);
      expect(() => parseInvite(linkOf(invite).slice(0, -lost))).toThrow(
        expect.objectContaining({ code: "InviteInvalid", message: expect.not.stringContaining(secret) }),
      );
    }),
    property,
  );
});

test("any other text is refused, or gives a whole invite for a plain address", () => {
  const pieces = [
    "http://",
    "https://",
    "tool-host://join?link=",
    "h",
    "u:p@",
    "[",
    ":",
    "/",
    "\\",
    "/i/",
    "..",
    "%",
    "#",
    "?",
  ];
  const tail = `/i/${"a".repeat(20)}#${"A".repeat(43)}`;
  const texts = fc.oneof(
    textOf(pieces, 6).map((middle) => `http://${middle}${tail}`),
    fc
      .tuple(invites, links, damage)
      .map(([invite, linkOf, spoil]) => spoil(Buffer.from(linkOf(invite))).toString()),
  );
  fc.assert(
    fc.property(texts, (text) => {
      const invite = unlessRefused(() => parseInvite(text));
      if (!invite) return;
      expect(invite.id + invite.secret + invite.fingerprint).toMatch(/^[0-9a-f]{84}$/);
      expect(new URL(invite.hubUrl)).toMatchObject({ username: "", password: "", search: "", hash: "" });
    }),
    property,
  );
});
