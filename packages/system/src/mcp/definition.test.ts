import { expect, test } from "vitest";
import { toDefinition } from "./definition.ts";

const define = (command: string) => toDefinition("one", { command }, import.meta.dirname);

test.each([
  ["npx -y some-server", "a whole line"],
  ["node /srv/server.js", "a whole line"],
  ["localhost:3000/mcp", "must begin with http://"],
  ["127.0.0.1:3000", "must begin with http://"],
])("%s is refused as a program", (command, problem) => {
  expect(() => define(command)).toThrow(problem);
});

test.each(["server", "C:\\Program Files\\server.exe", "/opt/my tools/server", "${TOOLS}/my server"])(
  "%s may be a program",
  (command) => expect(define(command).endpoint).toMatchObject({ command }),
);
