import type { Words } from "@tool-host/protocol";

export type { Words };
export type Language = keyof Words;

/** One after the other. Chinese puts no space between sentences. */
export function sentences(...parts: (Words | false | undefined)[]): Words {
  const said = parts.filter((part) => typeof part === "object");
  return { en: said.map(({ en }) => en).join(" "), zh: said.map(({ zh }) => zh).join("") };
}

/**
 * Something that the product has found or is about to do. Programs go by `code` and `fields` alone: the words are for
 * showing, and may be changed at any time.
 */
export interface Fact extends Words {
  code: string;
  fields?: Record<string, unknown>;
  /** What an owner should know before allowing a call of which this is true. */
  caution?: Caution;
}

export interface Caution extends Words {
  /** It tells of a safeguard that does not hold, and so comes first. */
  grave?: boolean;
}

/** Equal for two facts that say the same, whatever their words. */
export const identityOf = ({ code, fields }: Fact) => (fields ? code + JSON.stringify(fields) : code);
