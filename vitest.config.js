import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { LongFirst } from "./test/rig/sequencer.js";
import { skipWhatCannotRun } from "./test/rig/systems.js";

export default defineConfig({
  plugins: [skipWhatCannotRun()],
  test: {
    include: ["packages/*/src/**/*.test.ts", "test/**/*.test.ts"],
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
});
