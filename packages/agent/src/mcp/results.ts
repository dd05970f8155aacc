// A call's result as MCP gives it. Whatever a tool returns, this is where it is made to fit every client.
import type { CallToolResult } from "@modelcontextprotocol/server";
import { fittingLength, RESULT_BYTES, RESULT_LINES, resultBytes } from "@tool-host/core";
import type { Result } from "@tool-host/protocol";
import type { OpenCall } from "../long-calls.ts";
import { resultText, withPlace } from "../result-text.ts";

export const WAIT_TOOL = "RemoteToolHost_Wait";

const META_KEY = "tool-host/result";
const MAX_FIELD_CHARACTERS = 4096;
/** The fields of `data` get this much even beside a full page. */
const MIN_DATA_BYTES = 500;
const MAX_OMITTED_NAMES = 32;
/** For the note that ends a part, and its place. */
const NOTE_BYTES = 1000;
/** Claude Code cuts an error at about 11,000 characters. It is also sent three times, with `structuredContent` and `_meta`. */
const FAILURE_BYTES = 10_000;
const MAX_NEWS_CHARACTERS = 2000;

const textBlock = (text: string) => ({ type: "text" as const, text });

export const fits = (text: string, bytes = RESULT_BYTES) =>
  text.length <= bytes && resultBytes(text) <= bytes && text.split("\n").length <= RESULT_LINES;

/** Some clients show `_meta` to the model as well, so long fields are only named. The shortest get the room. */
function withoutBulk(data: Record<string, unknown>, room: number) {
  const fields = Object.entries(data).filter(([, value]) => value !== undefined);
  const short = fields
    .map(([name, value]) => ({ name, json: JSON.stringify(value) }))
    .filter(({ json }) => json.length <= MAX_FIELD_CHARACTERS)
    .sort((a, b) => a.json.length - b.json.length)
    .filter(({ name, json }) => (room -= Buffer.byteLength(`"${name}":${json},`)) >= 0);
  const kept = new Set(short.map(({ name }) => name));
  const omitted = fields.flatMap(([name]) => (kept.has(name) ? [] : [name])).slice(0, MAX_OMITTED_NAMES);
  return {
    data: Object.fromEntries(fields.filter(([name]) => kept.has(name))),
    ...(omitted.length > 0 && { omitted }),
  };
}

interface Reading {
  /** Names the target for a reader. */
  place?: string;
  /** The call by which the rest can be had. */
  callId?: string;
  offset?: number;
}

/** As much of a result's text as fits, from `offset` on. `next` is where the rest begins. */
function partOf(result: Result, { place, callId, offset = 0 }: Reading): { text: string; next?: number } {
  const [whole, bytes] = [resultText(result, undefined), result.ok ? RESULT_BYTES : FAILURE_BYTES];
  const rest = whole.slice(offset);
  const last = withPlace(offset > 0 && rest === "" ? "[The result ends before that offset.]" : rest, place);
  if (fits(last, bytes)) return { text: last };
  const part = rest.slice(0, fittingLength(rest, bytes - NOTE_BYTES));
  const next = offset + part.length;
  const how =
    callId === undefined
      ? ""
      : ` Do not repeat the call: for the rest, call ${WAIT_TOOL} with callId ${callId} and offset ${next}.`;
  const note = `[This result is too long for one answer, and stops at character ${next} of ${whole.length}.${how}]`;
  return { text: withPlace(`${part}${part.endsWith("\n") ? "" : "\n"}${note}`, place), next };
}

/**
 * Given `structuredContent`, several clients show a model that alone and drop the text and the images. So only a
 * failure has it, where it says all that the text says.
 */
export function toMcpResult(result: Result, reading: Reading = {}) {
  const { text, next } = partOf(result, reading);
  const { offset = 0, callId } = reading;
  const more = next !== undefined && { more: { callId, offset: next } };
  let answer: CallToolResult;
  if (result.ok) {
    const { ok, target, data, images = [] } = result;
    const room = Math.max(MIN_DATA_BYTES, RESULT_BYTES - resultBytes(text));
    answer = {
      content: [
        textBlock(text),
        ...(offset > 0 ? [] : images).map((image) => ({ type: "image" as const, ...image })),
      ],
      _meta: { [META_KEY]: { ok, target, ...withoutBulk(data, room), ...more } },
    };
  } else {
    const { code, retryable } = result.error;
    const told =
      more || offset > 0 ? { ...result, error: { code, retryable, message: text }, ...more } : result;
    answer = {
      isError: true,
      content: [textBlock(text)],
      structuredContent: { ...told },
      _meta: { [META_KEY]: told },
    };
  }
  return { answer, text, hasMore: next !== undefined };
}

/** The end of a long piece of news says who must answer, and how. */
const shortened = (news: string, half = MAX_NEWS_CHARACTERS / 2) =>
  news.length > 2 * half ? `${news.slice(0, half)}...${news.slice(-half)}` : news;

/** It is no error, since clients count those against a tool and models give up on them. */
export function pendingAnswer(call: OpenCall): CallToolResult {
  const how = `call ${WAIT_TOOL} with callId ${call.id}`;
  const progress = call.latest && { ...call.latest, message: shortened(call.latest.message) };
  const state = progress?.kind === "approval" ? "waiting for approval" : "still running";
  const lines = [
    `Pending: ${call.tool} is ${state}. Nothing has failed, and the call goes on.`,
    progress?.message,
    `Do not make the call again: ${how} for its result.`,
  ];
  return {
    content: [textBlock(lines.filter(Boolean).join("\n"))],
    _meta: { [META_KEY]: call.pending(how, { callId: call.id, ...(progress && { progress }) }) },
  };
}
