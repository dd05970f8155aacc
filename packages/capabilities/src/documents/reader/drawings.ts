// DrawingML, which all three Office formats use for shapes, charts and diagrams.
import { oneLine } from "./markdown.ts";
import type { Part } from "./office-package.ts";
import type { Element } from "./xml.ts";

/** A raised or lowered number would otherwise run into the one before, and 10² be read as 102. */
export const shifted = (text: string, sign: "^" | "_") => (/^[\d+−-]/.test(text) ? `${sign}(${text})` : text);

export function paragraphText(paragraph: Element, part?: Part): string {
  const pieces = paragraph.children.map((run) => {
    if (run.name === "br") return "\n";
    const text = run
      .all("t")
      .map((each) => each.text)
      .join("");
    const baseline = parseInt(run.at("rPr")?.get("baseline") ?? "0");
    const address = part?.addressOf(run.at("rPr", "hlinkClick")?.get(":id"));
    if (address && address !== text) return `[${text}](${address})`;
    return baseline ? shifted(text, baseline > 0 ? "^" : "_") : text;
  });
  return pieces.join("");
}

export const drawnText = (shape: Element | undefined, part?: Part) =>
  (shape?.all("p") ?? [])
    .map((each) => paragraphText(each, part))
    .join("\n")
    .trim();

export const pictureOf = (description: string | undefined) =>
  `[picture${description ? `: ${oneLine(description)}` : ""}]`;

/** By the values that were stored with it. */
function chartText(chart: Element): string {
  const pointsOf = (data: Element | undefined) =>
    new Map(
      data
        ?.all("pt")
        .toReversed()
        .map((point) => [Number(point.get("idx")), point.at("v")?.text ?? ""]),
    );
  const series = chart.all("ser").map((each) => {
    const labels = pointsOf(each.at("cat") ?? each.at("xVal"));
    const values = [...pointsOf(each.at("val") ?? each.at("yVal"))].sort(([a], [b]) => a - b);
    const name = each.at("tx")?.all("v")[0]?.text ?? "Series";
    return `- ${oneLine(name)}: ${values.map(([at, value]) => `${labels.get(at) ?? at + 1} = ${value}`).join("; ")}`;
  });
  const title = oneLine(drawnText(chart.at("chart", "title")));
  return [`[chart${title && `: ${title}`}]`, ...series].join("\n");
}

/** The text of each chart and diagram in `holder`. Those lie in parts of their own. */
export async function graphicsIn(holder: Element, part: Part): Promise<string[]> {
  const texts: string[] = [];
  for (const data of holder.all("graphicData")) {
    const [chart, diagram] = [
      await part.byId(data.at("chart")?.get(":id")),
      await part.byId(data.at("relIds")?.get(":dm")),
    ];
    if (chart) texts.push(chartText(await chart.tree()));
    if (diagram) texts.push(`[diagram]\n${drawnText(await diagram.tree()).replace(/\n+/g, "\n")}`);
  }
  return texts;
}
