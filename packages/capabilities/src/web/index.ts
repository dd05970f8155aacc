import { defineCapability } from "@tool-host/core";
import { fetchCard, webFetch } from "./web-fetch.ts";
import { webSearch, webSearchService } from "./web-search.ts";

export const web = defineCapability({
  id: "web",
  tools: [webFetch],
  agentTools: [webSearch],
  cards: [fetchCard],
  groups: [{ name: "web", needs: "leave to reach each site; for WebSearch, the setting webSearch" }],
  settings: [webSearchService],
  checks: () => import("./checks.ts"),
});
