import { relative, sep } from "node:path";

/** Test files that cannot run everywhere. The first row that matches a file and leaves out this system gives the reason. */
const NEEDS = [
  {
    what: "Linux",
    systems: ["linux"],
    files:
      /^test\/(e2e\/(sandbox\/(sandbox|view)|jobs\/jobs|hub\/(namespaces|hub-listening|shared-hub)|transfer\/edges)|packaging\/package|security\/limits-hub|compat\/json|clients\/real-clients)\.test/,
  },
  {
    // The rig's machines have bash as their shell, and are stopped with signals.
    what: "a POSIX shell and signals",
    systems: ["linux", "darwin"],
    files: /^test\/(?!compat\/protocol)/,
  },
  {
    what: "POSIX paths, modes and links",
    systems: ["linux", "darwin"],
    files:
      /^packages\/((core|system|capabilities)\/src\/(policy|sandbox|plugins|processes|disk)|tool-host\/src\/owner)\//,
  },
];

/** Puts one skipped test, which says why, in the place of a file that cannot run: even its set-up would fail. */
export const skipWhatCannotRun = (system = process.platform) => ({
  name: "skip-what-cannot-run",
  enforce: "pre",
  load(id) {
    if (!id.endsWith(".test.ts")) return;
    const path = relative(`${import.meta.dirname}/../..`, id).replaceAll(sep, "/");
    const unmet = NEEDS.find(({ systems, files }) => files.test(path) && !systems.includes(system));
    return unmet && `import { test } from "vitest"; test.skip(${JSON.stringify(`needs ${unmet.what}`)});`;
  },
});
