// DrawingML, which all three Office formats use for shapes, charts and diagrams.
import { showFor } from "./cells.ts";
import { oneLine, shifted } from "./markdown.ts";
import type { Part } from "./office-package.ts";
import { type Element, isOn } from "./xml.ts";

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
    if (/^(sng|dbl)Strike$/.test(run.at("rPr")?.get("strike") ?? "")) return `[struck out: ${text}]`;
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

export const EMBEDDED = "[an embedded document, which is not shown]";

/** By the values that were stored with it. */
function chartText(chart: Element): string {
  function pointsOf(data: Element | undefined): Map<number, string> {
    const format = data?.all("formatCode")[0]?.text;
    const show = format === undefined ? undefined : showFor(format, isOn(chart.at("date1904")?.get("val")));
    const points = data?.all("pt").toReversed() ?? [];
    const textOf = (stored: string) =>
      show && Number.isFinite(parseFloat(stored)) ? show(Number(stored)) : stored;
    return new Map(points.map((point) => [Number(point.get("idx")), textOf(point.at("v")?.text ?? "")]));
  }
  const series = chart.all("ser").map((each) => {
    const labels = pointsOf(each.at("cat") ?? each.at("xVal"));
    const values = [...pointsOf(each.at("val") ?? each.at("yVal"))].sort(([a], [b]) => a - b);
    const name = each.at("tx")?.all("v")[0]?.text ?? "Series";
    return `- ${oneLine(name)}: ${values.map(([at, value]) => `${labels.get(at) ?? at + 1} = ${value}`).join("; ")}`;
  });
  const title = oneLine(drawnText(chart.at("chart", "title")));
  return [
    `[chart${title && `: ${title}`}${series.length > 0 ? "" : ", whose data is not shown"}]`,
    ...series,
  ].join("\n");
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
    if (data.all("oleObj").length > 0) texts.push(EMBEDDED);
    if (diagram) texts.push(`[diagram]\n${drawnText(await diagram.tree()).replace(/\n+/g, "\n")}`);
  }
  return texts;
}
