import { createHash } from "node:crypto";
import type { CallToolResult, ContentBlock, Tool } from "@modelcontextprotocol/client";
import { propertiesOf } from "@tool-host/core";
import type { Output } from "@tool-host/protocol";
import * as z from "zod";

// A server's tools and results, in the shape of the built-in ones.

const MAX_NAME_CHARACTERS = 64;
const MAX_TEXT_CHARACTERS = 256 * 1024;
/** What every model API accepts. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;

/** `mcp__SERVER__TOOL`. A name that had to be changed ends in a hash of the true one, so that no two become one. */
export function nameFor(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (name.length <= MAX_NAME_CHARACTERS && /^[\w-]+$/.test(name)) return name;
  const hash = createHash("sha256").update(tool).digest("hex").slice(0, 6);
  return `${name.replace(/[^\w-]/g, "_").slice(0, MAX_NAME_CHARACTERS - 7)}_${hash}`;
}

/** Shows models the server's own schema, and leaves checking to the server. Model APIs refuse a union at the root. */
export function inputFor({ inputSchema }: Tool): z.ZodType<Record<string, unknown>> {
  const { anyOf, oneOf, allOf, $schema: _, $id: __, id: ___, ...schema } = inputSchema;
  const parts: unknown[] = [anyOf, oneOf, allOf, schema].flat();
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(propertiesOf(part))));
  return z.looseObject({}).meta({ ...schema, properties });
}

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

function hiddenIn(data: unknown, hide: (text: string) => string): unknown {
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === "string" ? hide(value) : value,
  );
}

export function toOutput(
  { content, structuredContent }: CallToolResult,
  hide: (text: string) => string,
): Output {
  const isImage = (block: ContentBlock) => block.type === "image" && IMAGE_TYPE.test(block.mimeType);
  const images = content.flatMap((block) =>
    block.type === "image" && isImage(block) ? [{ mimeType: block.mimeType, data: block.data }] : [],
  );
  const data =
    structuredContent === undefined ? {} : { structuredContent: hiddenIn(structuredContent, hide) };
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
