import {
  type Capability,
  type CardKind,
  effectKindsOf,
  handoverEffect,
  siteCard,
  siteEffect,
  visitCard,
} from "@tool-host/core";
import * as list from "./list.ts";

/** A model reaches first for the tools that are listed first. The other capabilities follow by name. */
const FIRST = ["files", "shell", "jobs", "transfer", "lsp"];
const rankOf = ({ id }: Capability) => (FIRST.includes(id) ? FIRST.indexOf(id) : FIRST.length);

export const capabilities: readonly Capability[] = Object.values<Capability>(list).sort(
  (a, b) => rankOf(a) - rankOf(b) || (a.id < b.id ? -1 : 1),
);

export const builtinTools = capabilities.flatMap(({ tools = [] }) => tools);

export const effectKinds = effectKindsOf([
  { id: "the core", effects: [siteEffect, handoverEffect] },
  ...capabilities,
]);

export const cardKinds: readonly CardKind[] = [
  siteCard,
  visitCard,
  ...capabilities.flatMap(({ cards = [] }) => cards),
];

export const unaskedReader = capabilities.find((each) => each.unaskedReader)?.unaskedReader;

export const leaseServices = capabilities.flatMap((each) => each.leaseServices ?? []);

export const toolGroups = capabilities.flatMap(({ groups = [] }) => groups);

export const isTwoEnded = ({ group }: { group: string }) =>
  toolGroups.some(({ name, twoEnded }) => twoEnded && name === group);
