import {
  defineCard,
  defineTool,
  type Destination,
  destinationOfUrl,
  headlines,
  readWebAddress,
  siteAt,
  siteEffect,
  siteName,
  textPage,
} from "@tool-host/core";
import * as z from "zod";

export const fetchCard = defineCard<{ site: string }>("web-fetch", ({ site }) => ({
  action: "connect",
  ...headlines({ en: `fetch a page from ${site}`, zh: `从 ${site} 获取网页` }),
}));

export const webFetch = defineTool({
  name: "WebFetch",
  description:
    "Gets a web page or a PDF as Markdown. It runs no scripts and has no logins: use Browser for those.",
  title: { en: "Fetch a web page", zh: "获取网页" },
  group: "web",
  readOnly: true,
  rare: true,
  input: z.object({
    url: z.string().max(8192),
    offset: z.int().min(0).optional().describe("The character to go on from"),
  }),
  audit: ({ url }) => ({ site: siteName(destinationOfUrl(String(url)) as Destination) }),
  history: ({ site }) => (typeof site === "string" ? { note: site } : undefined),
  plan({ url: typed, offset = 0 }, lease) {
    const url = readWebAddress(typed);
    const destination = destinationOfUrl(url.href) as Destination;
    return {
      summary: `Fetch a page from ${siteName(destination)}`,
      card: fetchCard.of({ site: siteName(destination) }),
      effects: [],
      later: [siteEffect.of(siteAt(destination, "web", lease.config))],
      async run(context) {
        const { FetchedPages } = await import("./pages.ts");
        const { text, ...about } = await lease.use(FetchedPages).get(url, offset > 0, context);
        const notes = about.url === url.href ? [] : [`Redirected to ${about.url}`];
        const page = textPage(
          text || "[The page has no text. If scripts draw it, use Browser.]",
          offset,
          notes,
        );
        return { text: page.text, data: { ...about, characters: text.length, nextOffset: page.nextOffset } };
      },
    };
  },
});
