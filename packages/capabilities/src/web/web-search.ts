import { defineAgentTool } from "@tool-host/core";
import { defineSetting } from "@tool-host/platform";
import * as z from "zod";

export const webSearchService = defineSetting({
  name: "webSearch",
  about: "The service behind WebSearch: the address of a SearXNG server, or brave",
  schema: z.union([z.enum(["", "brave"]), z.url({ protocol: /^https?$/ }).regex(/^[^@?#]*$/)]),
  expected: "brave, or the address of a SearXNG server with no login in it, such as http://localhost:8888",
  initial: "",
  fromText: (text) => text.trim().replace(/^brave$/i, "brave"),
});

export const webSearch = defineAgentTool({
  name: "WebSearch",
  description: "Searches the web, and gives titles, addresses and snippets.",
  group: "web",
  readOnly: true,
  rare: true,
  placeless: true,
  input: z.object({ query: z.string().trim().min(1).max(400) }),
  async run({ query }, { agent, signal }) {
    const { search } = await import("./search.ts");
    const results = await search(agent.state.config.get(webSearchService), query, signal);
    const entries = results.map(({ title, url, snippet }) => `${title}\n${url}\n${snippet}`.trimEnd());
    return { text: entries.join("\n\n") || "No results.", data: { results } };
  },
});
