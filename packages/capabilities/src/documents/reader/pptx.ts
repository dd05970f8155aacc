import { drawnText, graphicsIn, paragraphText, pictureOf } from "./drawings.ts";
import { commentOf, type Markdown, tableOf } from "./markdown.ts";
import type { Part } from "./office-package.ts";
import { type Element, isOn } from "./xml.ts";

const placeholderOf = (shape: Element) => shape.at("nvSpPr", "nvPr", "ph");
const isTitle = (shape: Element) => /^(title|ctrTitle)$/.test(placeholderOf(shape)?.get("type") ?? "");

/** A slide's body is a list unless it says otherwise. */
function shapeText(shape: Element, part: Part): string {
  const isBody = /^(body|obj)$/.test(
    placeholderOf(shape) ? (placeholderOf(shape)?.get("type") ?? "body") : "",
  );
  const lines = shape.all("p").flatMap((paragraph) => {
    const [text, look] = [paragraphText(paragraph, part), paragraph.at("pPr")];
    const isItem =
      (look?.at("buChar") ?? look?.at("buAutoNum")) !== undefined || (isBody && !look?.at("buNone"));
    const indent = "  ".repeat(Math.max(0, Math.min(8, Number(look?.get("lvl")) || 0)));
    return text.trim() === "" ? [] : [isItem ? `${indent}- ${text}` : text];
  });
  const isHidden = isOn(shape.at("nvSpPr", "cNvPr")?.get("hidden")) && lines.length > 0;
  return (isHidden ? "[hidden] " : "") + lines.join("\n");
}

async function readShapes(
  holder: Element,
  part: Part,
  out: Markdown,
  title: Element | undefined,
): Promise<void> {
  for (const shape of holder.children) {
    if (shape === title || shape.name === "Fallback") continue;
    if (shape.name === "sp") out.block(shapeText(shape, part));
    else if (shape.name === "pic") out.block(pictureOf(shape.all("cNvPr")[0]?.get("descr")));
    else if (shape.name !== "graphicFrame") await readShapes(shape, part, out, title);
    else {
      out.block(tableOf(shape.all("tr").map((row) => row.each("tc").map((cell) => drawnText(cell, part)))));
      for (const graphic of await graphicsIn(shape, part)) out.block(graphic);
    }
  }
}

export async function readPptx(main: Part, presentation: Element, out: Markdown): Promise<void> {
  // Comments have an older and a newer form, each with its own list of authors.
  const people = [
    ...(await main.relatedTree("commentAuthors")).children,
    ...(await main.relatedTree("authors")).children,
  ];
  const authors = new Map(people.map((each) => [each.get("id"), each.get("name")]));
  for (const [at, entry] of (presentation.at("sldIdLst")?.children ?? []).entries()) {
    const part = await main.byId(entry.get(":id"));
    if (!part) continue;
    const slide = await part.tree();
    const [title, isHidden] = [slide.all("sp").find(isTitle), !isOn(slide.get("show") ?? "1")];
    const heading = `Slide ${at + 1}${drawnText(title) && `: ${drawnText(title)}`}${isHidden ? " [hidden slide]" : ""}`;
    out.section(heading, { kind: "slide", name: String(at + 1), ...(isHidden && { isHidden }) });
    await readShapes(slide.at("cSld") ?? slide, part, out, title);
    const isOwnText = (shape: Element) => (placeholderOf(shape)?.get("type") ?? "body") === "body";
    const notes = (await part.relatedTree("notesSlide"))
      .all("sp")
      .filter(isOwnText)
      .map((shape) => drawnText(shape))
      .join("\n")
      .trim();
    out.block(notes && `Notes: ${notes}`);
    for (const list of await part.related("comments"))
      for (const comment of (await list.tree()).children.flatMap((each) => [each, ...each.all("reply")]))
        out.block(
          commentOf(
            authors.get(comment.get("authorId")),
            comment.at("text")?.text ?? drawnText(comment.at("txBody")),
          ),
        );
  }
}
