import type { CapabilityCheck } from "@tool-host/core";
import { fine } from "@tool-host/platform";
import { search } from "./search.ts";
import { webSearchService } from "./web-search.ts";

export const checks: CapabilityCheck[] = [
  {
    id: "web-search",
    seconds: 25,
    fix: "Correct the setting webSearch, or unset it.",
    async onAgent({ config }, signal) {
      const setting = config.get(webSearchService);
      if (setting === "") return undefined;
      await search(setting, "weather", signal);
      return fine("The search service answers.");
    },
  },
];
