// More tools than a model's list has room for. Each answers with its name.
import { defineCapability } from "@tool-host/core";
import * as z from "zod";

const tool = (name: string) => ({
  name,
  description: "Seldom needed. ".repeat(150),
  group: "rarities",
  readOnly: false,
  rare: true,
  input: z.object({}),
  plan: () => ({
    summary: name,
    effects: [],
    run: () => Promise.resolve({ text: name, data: {} }),
  }),
});

export const rarities = defineCapability({
  id: "rarities",
  tools: Array.from({ length: 10 }, (_, at) => tool(`Rare${at}`)),
});
