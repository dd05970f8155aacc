// tool-host against OpenSSH and rsync through a reverse tunnel, side by side. Linux only; it needs about 6 GiB of temporary space.
// `--only read,slow-small` runs some parts. `--chart FILE` also draws the rows of the fast link.
import { writeFileSync } from "node:fs";
import { readFlags } from "./flags.mjs";
import { exec, read, roundTrips, start } from "./versus/calls.mjs";
import { chart } from "./versus/chart.mjs";
import { crowded, grep, large, small, source, tenfold } from "./versus/copies.mjs";
import { formatMs } from "./versus/measure.mjs";
import { withStage } from "./versus/stage.mjs";

/** A row's `must` and `aim` are for the peer's time over ours. A link's `goal` takes their place. */
const LINKS = [
  { title: "On loopback", parts: { read, exec, start, large, crowded, small, grep } },
  { title: "Ten times the files", parts: { tenfold } },
  {
    title: "Through a hub on a third machine",
    farHub: true,
    goal: { must: 1 },
    parts: { "far-large": large, "far-small": small },
  },
  {
    title: "With 50 ms of round trip",
    roundTripMs: 50,
    goal: { must: 1 },
    parts: {
      "slow-read": read,
      "slow-exec": exec,
      "slow-start": start,
      "slow-large": large,
      "slow-small": small,
    },
  },
  { title: "Calls against one round trip of 50 ms", roundTripMs: 50, parts: { "slow-calls": roundTrips } },
  { title: "With 50 ms and 10 Mbit/s", roundTripMs: 50, mbits: 10, parts: { "narrow-source": source } },
];

const flags = readFlags({
  parts: LINKS.flatMap(({ parts }) => Object.keys(parts)),
  more: { chart: { type: "string" } },
});

const withSpread = ({ median, low, high }) =>
  formatMs(median) + (low === high ? "" : ` (${formatMs(low)} to ${formatMs(high)})`);

function print({ work, against, ours, peer, direct }, { must, aim }) {
  const ratio = peer.median / ours.median;
  const verdict = (goal) => (goal ? `${Number(goal.toFixed(2))}${ratio >= goal ? "" : ", **missed**"}` : "");
  const cells = [
    work,
    withSpread(ours),
    `${against}: ${withSpread(peer)}${direct ? `; direct ${formatMs(direct.median)}` : ""}`,
    ratio.toFixed(2),
    verdict(must),
    verdict(aim),
  ];
  console.log(`| ${cells.join(" | ")} |`);
  if (ratio < must) process.exitCode = 1;
}

const drawn = [];
for (const link of LINKS) {
  const chosen = Object.entries(link.parts).filter(([name]) => flags.only.includes(name));
  if (chosen.length === 0) continue;
  console.log(`\n${link.title}\n\n| Work | tool-host | Peer | Ratio | Must | Aim |\n${"| --- ".repeat(6)}|`);
  await withStage(link, async (stage) => {
    for (const [, part] of chosen) {
      for await (const row of part(stage, link.roundTripMs)) {
        print(row, link.goal ?? row);
        if (link === LINKS[0] && part !== crowded) drawn.push(row);
      }
    }
  });
}
if (flags.chart) writeFileSync(flags.chart, chart(drawn));
