// Loaded with --import. With STALL_AT, the process stops itself just before it writes the file whose name ends so, as
// after Ctrl-Z. Without it, the process says when it has found a lock taken many times.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const { openSync, writeFileSync } = fs;
let tries = 0;

fs.writeFileSync = (path, ...rest) => {
  if (process.env.STALL_AT && String(path).endsWith(process.env.STALL_AT)) {
    fs.writeSync(2, "stalled\n");
    process.kill(process.pid, "SIGSTOP");
  }
  return writeFileSync(path, ...rest);
};
fs.openSync = (path, flags, mode) => {
  if (String(path).endsWith(".lock") && flags === "wx" && ++tries === 20) fs.writeSync(2, "kept waiting\n");
  return openSync(path, flags, mode);
};
syncBuiltinESMExports();
