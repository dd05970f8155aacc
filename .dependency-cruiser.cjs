/** From the bottom up. A package may import those of the rows above its own. */
const rows = [
  ["protocol"],
  ["platform"],
  ["core"],
  ["system"],
  ["capabilities", "snapshots"],
  ["tool-host", "agent", "hub"],
  ["satellite-tray", "admin"],
  ["cli"],
];

const allowed = Object.fromEntries(
  rows.flatMap((row, index) => row.map((name) => [name, rows.slice(0, index).flat()])),
);
allowed.hub = ["protocol", "platform"];

const CAPABILITY = "^packages/capabilities/src/[^/]+/";
const rule = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(allowed).map(([name, others]) =>
      rule(
        `layer-${name}`,
        { path: `^packages/${name}/` },
        { path: "^packages/", pathNot: `^packages/(${[name, ...others].join("|")})/` },
      ),
    ),
    rule(
      "through-the-entry",
      { path: "^packages/([^/]+)/" },
      {
        path: "^packages/",
        pathNot: ["^packages/$1/", "^packages/[^/]+/src/index\\.ts$", `${CAPABILITY}index\\.ts$`],
      },
    ),
    rule("only-the-list", { path: "^packages/(tool-host|agent|satellite-tray)/" }, { path: CAPABILITY }),
    rule(
      "capabilities-stand-alone",
      { path: "^packages/capabilities/src/([^/]+)/", pathNot: "\\.test\\.ts$" },
      { path: "^packages/capabilities/src/", pathNot: "^packages/capabilities/src/$1/" },
    ),
    rule("unresolved", {}, { couldNotResolve: true }),
    rule("no-cycles", {}, { circular: true }),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "^packages/[^/]+/node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
