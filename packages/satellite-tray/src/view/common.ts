import * as z from "zod";

/** Words that a capability supplies. The page picks the language, which may be the browser's. */
export type Phrase = Record<"en" | "zh", string>;

export const Mode = z.enum(["read-only", "workspace", "sandbox", "full"]);

export const Decision = z.enum(["allow", "needs-approval", "deny"]);

export const text = z.string().min(1);

export const Nothing = z.object({});

export const Raw = z.object({ raw: text });

export interface Folder {
  name: string;
  raw: string;
}

/** What the page may send, by the name of each request. */
export type RequestsOf<Schemas extends Record<string, z.ZodType>> = {
  [Name in keyof Schemas]: z.infer<Schemas[Name]>;
};

/** What carries those requests out. One that has no entry in `Replies` answers with nothing that the page reads. */
export type ActionsOf<Schemas extends Record<string, z.ZodType>, Replies = object> = {
  [Name in keyof Schemas]: (
    request: z.infer<Schemas[Name]>,
  ) => ReplyOf<Replies, Name> | Promise<ReplyOf<Replies, Name>>;
};

export type ReplyOf<Replies, Name> = Name extends keyof Replies ? Replies[Name] : unknown;
