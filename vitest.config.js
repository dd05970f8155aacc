import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { LongFirst } from "./test/rig/sequencer.js";
import { skipWhatCannotRun } from "./test/rig/systems.js";

/** The suites that `npm test` leaves out, since they are slow and need more than Node. */
const SLOW = {
  // Chromium; for the tray also an X server, a panel and D-Bus.
  window: ["test/e2e/window/*", "test/security/window-trust.test.ts", "test/e2e/hub/invite-page.test.ts"],
  // Chromium, and for its window an X server.
  browser: ["test/e2e/browser/*"],
  // X servers, GTK programs and bubblewrap.
  desktop: ["test/e2e/desktop/*"],
  // bubblewrap.
  sandbox: ["test/e2e/sandbox/*"],
  // Network namespaces and nginx.
  network: ["test/e2e/hub/{namespaces,hub-listening}.test.ts"],
  // sshd in network namespaces, as root; bubblewrap; the npm registry.
  add: ["test/e2e/add/{ssh,systems,released}.test.ts"],
  // The npm registry and git.
  packaging: ["test/packaging/{install,package}.test.ts"],
};

/** Network namespaces and the npm registry. They would starve other tests, so they run after them. */
const CLIENTS = ["test/clients/real-clients.test.ts"];

const project = (name, include, exclude = [], more = {}) => ({
  extends: true,
  test: { name, include, exclude: ["**/node_modules/**", ...exclude], ...more },
});

export default defineConfig(({ mode }) => ({
  plugins: [skipWhatCannotRun()],
  test: {
    projects: [
      project("unit", ["packages/*/src/**/*.test.ts"]),
      project("e2e", ["test/**/*.test.ts"], [...Object.values(SLOW).flat(), ...CLIENTS]),
      ...Object.entries(SLOW).map(([name, files]) => project(`slow-${name}`, files)),
      project("slow-clients", CLIENTS, [], { maxConcurrency: 7, sequence: { groupOrder: 1 } }),
      // A project does not inherit `--mode`, which chooses the long runs and the recording of pins.
    ].map((each) => ({ ...each, test: { ...each.test, mode } })),
    // These only end a test that hangs; no test asserts how long something takes.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 25 } },
    // Most of a test's time goes to waiting on other processes.
    maxWorkers: Math.ceil(1.5 * availableParallelism()),
    sequence: { sequencer: LongFirst },
    // A worker loads the sources once for all of its files, so a test must put back whatever it changes in the process.
    isolate: false,
    server: { deps: { external: [/\/dist\//] } },
  },
}));
