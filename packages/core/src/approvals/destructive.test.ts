import { expect, test } from "vitest";
import { readLine } from "../policy/command-line.ts";
import { isDestructive } from "./destructive.ts";

test.each([
  "rm -rf ~/Pictures/Wedding",
  "cd a && /bin/rm *",
  'for f in *; do rm "$f"; done',
  "sudo -u root sh -c 'rm -r a'",
  "ls | xargs rm",
  "find . -name '*.jpg' -delete",
  "find . -exec shred {} +",
  "dd if=/dev/zero of=a.img",
  "mkfs.ext4 a.img",
  "rsync -a --delete a/ b/",
  "git -C a reset --hard HEAD~3",
  "git clean -xdf",
  "git checkout -- .",
  "git restore a",
  "git push origin +main",
  `rm ${"a ".repeat(5000)}`,
])("a command that plainly destroys is known: %#", (line) => {
  expect(isDestructive(line, "/bin/bash", readLine)).toBe(true);
});

test("so is one for PowerShell or cmd", () => {
  expect(isDestructive("ls | Remove-Item -Recurse", "pwsh", readLine)).toBe(true);
  expect(isDestructive("rd /s /q Pictures", "cmd.exe", readLine)).toBe(true);
});

test.each([
  "npm test",
  "echo rm -rf a",
  "npm run format",
  "$EDITOR a",
  "find . -name rm",
  "dd if=a of=/dev/null",
  "git commit -m 'no reset --hard here'",
  "git clean -n",
  "git checkout -b a",
  "git restore --staged a",
  "git push -u origin main",
])("%s raises no alarm", (line) => {
  expect(isDestructive(line, "/bin/bash", readLine)).toBe(false);
});
