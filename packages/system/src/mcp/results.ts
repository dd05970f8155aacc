import type { CallToolResult, ContentBlock, ImageContent } from "@modelcontextprotocol/client";
import type { Output } from "@tool-host/protocol";
import { isModelFormat } from "../images/limits.ts";
import { mapTexts } from "./schemas.ts";

const MAX_TEXT_CHARACTERS = 256 * 1024;

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[${block.name}: ${block.uri}]`;
    case "resource":
      return "text" in block.resource
        ? block.resource.text
        : `[${block.resource.uri} is binary, and left out]`;
    default:
      return `[${block.mimeType} content is left out]`;
  }
}

const isImage = (block: ContentBlock): block is ImageContent =>
  block.type === "image" && isModelFormat(block.mimeType);

/** A server's result, in the shape of a built-in tool's. */
export function toOutput(
  { content, structuredContent }: CallToolResult,
  hide: (text: string) => string,
): Output {
  const images = content.filter(isImage).map(({ mimeType, data }) => ({ mimeType, data }));
  const data =
    structuredContent === undefined ? {} : { structuredContent: mapTexts(structuredContent, hide) };
  const texts = content.filter((block) => !isImage(block)).map(textOf);
  const otherwise = images.length > 0 ? "An image." : "The tool gave no output.";
  const text =
    hide(texts.join("\n")) || (structuredContent ? JSON.stringify(data.structuredContent) : otherwise);
  const over = text.length - MAX_TEXT_CHARACTERS;
  const kept = text.slice(0, MAX_TEXT_CHARACTERS).replace(/\p{Cs}$/u, "");
  return {
    text: over > 0 ? `${kept}\n[${over} more characters are left out]` : text,
    data,
    ...(images.length > 0 && { images }),
  };
}
