// tool-host against OpenSSH and rsync through a reverse tunnel, side by side. Linux only; it needs about 4 GiB of temporary space.
// `--only read,slow-small` runs some parts. `--chart FILE` also draws the rows of the fast link.
import { writeFileSync } from "node:fs";
import { readFlags } from "./flags.mjs";
import { exec, read, roundTrips, start } from "./versus/calls.mjs";
import { chart } from "./versus/chart.mjs";
import { crowded, grep, large, small, source } from "./versus/copies.mjs";
import { formatMs } from "./versus/measure.mjs";
import { withStage } from "./versus/stage.mjs";

const LINKS = [
  { title: "On loopback", roundTripMs: 0, parts: { read, exec, start, large, crowded, small, grep } },
  {
    title: "With 50 ms of round trip",
    roundTripMs: 50,
    parts: {
      "slow-calls": roundTrips,
      "slow-read": read,
      "slow-exec": exec,
      "slow-start": start,
      "slow-small": small,
    },
  },
  { title: "With 50 ms and 10 Mbit/s", roundTripMs: 50, mbits: 10, parts: { "narrow-source": source } },
];

const flags = readFlags({
  parts: LINKS.flatMap(({ parts }) => Object.keys(parts)),
  more: { chart: { type: "string" } },
});

const withSpread = ({ median, low, high }) =>
  formatMs(median) + (low === high ? "" : ` (${formatMs(low)} to ${formatMs(high)})`);

function print({ work, against, most, ours, peer, direct }) {
  const share = ours.median / peer.median;
  const cells = [
    work,
    withSpread(ours),
    `${against}: ${withSpread(peer)}${direct ? `; direct ${formatMs(direct.median)}` : ""}`,
    share.toFixed(2),
    `${most.toFixed(2)}${share <= most ? "" : ", missed"}`,
  ];
  console.log(`| ${cells.join(" | ")} |`);
}

const drawn = [];
for (const { title, roundTripMs, mbits, parts } of LINKS) {
  const chosen = Object.entries(parts).filter(([name]) => flags.only.includes(name));
  if (chosen.length === 0) continue;
  console.log(`\n${title}\n\n| Work | tool-host | Peer | Ratio | Goal |\n| --- | --- | --- | --- | --- |`);
  await withStage({ roundTripMs, mbits }, async (stage) => {
    for (const [, part] of chosen) {
      for await (const row of part(stage, roundTripMs)) {
        print(row);
        if (roundTripMs === 0 && part !== crowded) drawn.push(row);
      }
    }
  });
}
if (flags.chart) writeFileSync(flags.chart, chart(drawn));
