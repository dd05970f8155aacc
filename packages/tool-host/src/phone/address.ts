// Where questions go. No error here repeats what was typed, which may hold the topic or a password.
import { createHash, randomInt } from "node:crypto";
import { unescape } from "node:querystring";
import { isLoopback, unbracketed } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import * as z from "zod";
import { refusal } from "./problems.ts";

/** `topic` and `login`, an Authorization header, are secrets. */
export const PhoneAddress = z.object({ server: z.string(), topic: z.string(), login: z.string().optional() });
export type PhoneAddress = z.infer<typeof PhoneAddress>;

/** ntfy's own rule. */
const TOPIC = /^[\w-]{1,64}$/;
/** Easy to type on a phone: one case, and no two that look alike. */
const ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789";
/** 118 bits. */
const RANDOM_LENGTH = 24;
/** About 64 bits, which the names that ntfy's own apps make up have too. */
const LEAST_SYMBOLS = 12;

const newTopic = () =>
  `tool-host-${Array.from({ length: RANDOM_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join("")}`;

/** Buttons post to a topic of their own, so that no phone is notified of an answer. Its name does not give the first away. */
export const answersTopic = ({ topic }: PhoneAddress) =>
  `tool-host-answers-${createHash("sha256").update(topic).digest("hex").slice(0, 32)}`;

/** What may be a word or a date counts for a third of its length. */
export function isGuessable(topic: string): boolean {
  const pieces = topic.replace(/^tool-host-/, "").match(/[a-z]{4,}|[A-Z]{4,}|\d{4,}|[a-zA-Z\d]/g) ?? [];
  const symbols = pieces.reduce((sum, { length }) => sum + Math.ceil(length / 3), 0);
  return symbols < LEAST_SYMBOLS || new Set(pieces.join("")).size < LEAST_SYMBOLS - 2;
}

/** By its spelling alone: a name that merely resolves here today may not tomorrow. */
export const isOnThisMachine = ({ hostname }: URL) =>
  isLoopback(unbracketed(hostname)) && !hostname.endsWith(".localhost");

/** ntfy takes an access token as the password of no user. */
function loginOf({ username, password }: URL): string | undefined {
  if (username + password === "") return undefined;
  const pair = password === "" ? `:${username}` : `${username}:${password}`;
  return `Basic ${Buffer.from(unescape(pair)).toString("base64")}`;
}

/** A server, which gets a new topic, or a topic on one. `isDoubtful`: the topic was typed, and could be guessed. */
export function readAddress(typed: string): PhoneAddress & { isDoubtful: boolean } {
  const bare = typed.trim().replace(/^["'<“‘]|["'>”’]$/g, "");
  const spelled = bare.includes("://") ? bare.replace(/^ntfy:/i, "https:") : `https://${bare}`;
  const url = /\s/.test(spelled) ? undefined : orUndefined(() => new URL(spelled));
  // A bare word is more likely a topic than a server, and must not be looked up as a name.
  const isWord = !/[.:]/.test(bare);
  if (!url || isWord || !/^https?:$/.test(url.protocol) || url.search + url.hash !== "")
    throw refusal("address");
  const topic = url.pathname.replace(/^\/|\/$/g, "");
  if (topic !== "" && !TOPIC.test(topic)) throw refusal("topic");
  if (url.protocol === "http:" && !isOnThisMachine(url)) throw refusal("plain");
  const [isDoubtful, login] = [topic !== "" && isGuessable(topic), loginOf(url)];
  // Only a server that asks for a login can keep others out of a topic that they can guess.
  if (isDoubtful && login === undefined) throw refusal("guessable");
  return { server: url.origin, topic: topic || newTopic(), login, isDoubtful };
}

/** What a phone subscribes with. `app` opens the Android app, and `web` the server's own page. Neither has the login. */
export function subscriptionOf({ server, topic }: PhoneAddress) {
  const { host, protocol } = new URL(server);
  const app = `ntfy://${host}/${topic}${protocol === "http:" ? "?secure=false" : ""}`;
  return { server, topic, web: `${server}/${topic}`, app };
}
export type Subscription = ReturnType<typeof subscriptionOf>;
