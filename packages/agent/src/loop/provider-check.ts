import { hasCode, messageOf, randomId } from "@tool-host/protocol";
import { type Model, NoStream } from "../providers/model.ts";
import { textOf } from "../providers/reply.ts";
import { type ModelListener, ModelRequester } from "./asking.ts";
import { callsOf, inputOf, toStep, type TranscriptEntry } from "./transcript.ts";

const ABILITIES = ["connection", "streaming", "tool calling", "tool results"] as const;

interface AbilityCheck {
  name: (typeof ABILITIES)[number];
  /** Null when it could not be tried, because one before it failed. */
  ok: boolean | null;
  problem?: string;
}

const INSTRUCTIONS = "You are being tested. Do exactly as you are asked.";
const LOOK_UP = {
  name: "LookUp",
  description: "Gives the code that belongs to a word.",
  inputSchema: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};

/** Tries what the loop needs of a model, in three short requests. No real tool is offered. */
export async function checkModel(
  model: Model,
  listener: Omit<ModelListener, "onText">,
): Promise<AbilityCheck[]> {
  const requester = new ModelRequester(model, 1);
  const entries: TranscriptEntry[] = [];
  const ask = async (tools: (typeof LOOK_UP)[]) =>
    (await requester.next(INSTRUCTIONS, entries, tools, { ...listener, onText: () => undefined })).parts;
  let trying: AbilityCheck["name"] | undefined = "connection";
  let problem: string | undefined;
  try {
    entries.push({ kind: "prompt", text: "Say hello." });
    const hello = await ask([]);
    trying = "streaming";
    if (textOf(hello) === "") throw new Error("The stream held no text.");

    trying = "tool calling";
    entries[0] = { kind: "prompt", text: 'Call LookUp with the word "apple", and then tell me the code.' };
    const step = toStep(model.name, await ask([LOOK_UP]), entries);
    const calls = callsOf(step);
    if (calls.length === 0)
      throw new Error(
        "It answered without calling the tool. Choose a model that supports tools; llama.cpp needs --jinja.",
      );
    const code = randomId(4);
    for (const call of calls) {
      const input = inputOf(call);
      if (call.name !== LOOK_UP.name || typeof input === "string" || typeof input.word !== "string")
        throw new Error("Its call had a wrong name, or arguments that do not fit the tool.");
      call.result = { ok: true, text: `The code is ${code}.` };
    }

    trying = "tool results";
    entries.push(step);
    if (!textOf(await ask([LOOK_UP])).includes(code))
      throw new Error("Its answer ignored the tool's result.");
    trying = undefined;
  } catch (error) {
    if (hasCode(error, "Cancelled")) throw error;
    if (error instanceof NoStream) trying = "streaming";
    problem = messageOf(error);
  }
  const failedAt = trying === undefined ? Infinity : ABILITIES.indexOf(trying);
  return ABILITIES.map((name, at) =>
    at === failedAt ? { name, ok: false, problem } : { name, ok: at < failedAt ? true : null },
  );
}
