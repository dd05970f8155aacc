// One card of the file tools and transfers for each way in which it can be worded.
import { cardKinds } from "@tool-host/capabilities";
import type { PlannedCard } from "@tool-host/core";

const cards = (code: string, ...samples: object[]): PlannedCard[] =>
  samples.map((fields) => cardKinds.find((kind) => kind.code === code).of(fields));

const [file, folder] = [
  { path: "d/a.txt", isFolder: false },
  { path: "/d", isFolder: true },
];
const amount = { files: 301, bytes: 3_000_000 };
const [none, some] = [
  { items: [], total: 0 },
  { items: ["a.txt"], total: 5 },
];
const search = { pattern: "x", amount: { ...amount, isMore: true }, leftOut: some };
const arriving = { amount, overwrite: true, dryRun: false };

export const fileCards: PlannedCard[] = [
  ...cards("read", { path: "a.txt" }, { ...file, bytes: 1 }, folder, { path: ".", isFolder: true }),
  ...cards("find", { ...folder, ...search }),
  ...cards("grep", { ...folder, ...search, include: "*.c" }, { ...file, pattern: "x" }),
  ...cards(
    "write",
    { path: "a.txt", bytes: 1 },
    { path: "a.txt", bytes: 1, replaces: false },
    { path: "d/a.txt", bytes: 1, replaces: true, oldBytes: 2000 },
  ),
  ...cards("edit", { path: "d/a.txt" }),
  ...cards(
    "move",
    { moves: [{ ...file, to: "d/b.txt" }], count: 1, replaced: some },
    { moves: [{ ...folder, to: "e" }], count: 1, amount, secrets: some },
    { moves: [{ ...file, to: "b.txt" }], count: 2, amount },
  ),
  ...cards(
    "delete",
    { paths: [file], count: 1, amount: { files: 1, bytes: 1 } },
    { paths: [folder], count: 1, amount, secrets: some, inside: some },
    { paths: [file, folder], count: 2, amount: { files: 2 } },
  ),
  ...cards(
    "send",
    { ...file, amount },
    { ...folder, amount, withheld: true, secrets: some, inside: some },
    { ...folder, amount, chosen: 2 },
  ),
  ...cards(
    "sync",
    { ...folder, watch: true, dryRun: false },
    { ...folder, watch: false, dryRun: false },
    { ...folder, watch: false, dryRun: true },
  ),
  ...cards(
    "receive",
    { ...folder, ...arriving, added: some, replaced: none, deleted: some },
    { ...folder, ...arriving, dryRun: true },
    { ...file, ...arriving },
    { ...file, ...arriving, added: some, replaced: none },
    { ...file, ...arriving, added: none, replaced: some },
    { ...folder, ...arriving },
    { ...folder, ...arriving, overwrite: false },
    { ...folder, ...arriving, added: none, replaced: none, identical: 3 },
    { ...folder, ...arriving, added: some, replaced: none, selfRunning: some },
    { ...folder, ...arriving, added: some, replaced: some },
    { ...folder, ...arriving, added: none, replaced: none, uncompared: some },
  ),
];
