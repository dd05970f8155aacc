// The wire formats, written from the providers' API references. `read` gives a request as a flat list of
// {role, text}, {role: "call", id, name, input}, {role: "result", id, text}, {role: "image"} and {role: "thought"}.
// `events` gives a reply as server-sent events, with every text and every call's arguments in pieces.

const pieces = (text = "") => text.match(/.{1,7}/gs) ?? [];
const blocksOf = (content) =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const textIn = (content) =>
  blocksOf(content)
    .map(({ text }) => text ?? "")
    .join("");
const imagesIn = (content) =>
  blocksOf(content)
    .filter(({ type }) => type.includes("image"))
    .map(() => ({ role: "image" }));
const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);

const openAi = {
  keyOf: (headers) => headers.authorization?.replace("Bearer ", ""),
  error: (message) => ({ error: { message, type: "invalid_request_error", param: null, code: null } }),
};

const chat = {
  ...openAi,
  path: "/v1/chat/completions",
  toolsOf: ({ tools = [] }) => tools.map((tool) => tool.function.name),
  read: ({ messages }) =>
    messages.flatMap(({ role, content, tool_calls = [], tool_call_id, reasoning_content }) => [
      ...(reasoning_content ? [{ role: "thought", proof: reasoning_content }] : []),
      { role: role === "tool" ? "result" : role, id: tool_call_id, text: textIn(content) },
      ...imagesIn(content),
      ...tool_calls.map(({ id, function: { name, arguments: json } }) => ({
        role: "call",
        id,
        name,
        input: JSON.parse(json),
      })),
    ]),
  events({ text, thought, calls, atLimit }) {
    const chunk = (more) => ({
      id: "chatcmpl-1",
      object: "chat.completion.chunk",
      created: 1,
      model: "m",
      ...more,
    });
    const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
    const chunks = [
      delta({ role: "assistant", content: "" }),
      ...pieces(thought).map((reasoning_content) => delta({ reasoning_content })),
      ...pieces(text).map((content) => delta({ content })),
      ...calls.flatMap(({ id, name, json }, index) => [
        delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        ...pieces(json).map((piece) => delta({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const last = [
      delta({}, atLimit ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
      chunk({ choices: [], usage: { prompt_tokens: 11, completion_tokens: 7, total_tokens: 18 } }),
    ];
    const framed = (list) => list.map((each) => `data: ${JSON.stringify(each)}\n\n`);
    return { body: framed(chunks), ending: [...framed(last), "data: [DONE]\n\n"] };
  },
};

/** Codex's tools that take text, and not JSON. */
const CUSTOM_TOOLS = ["exec", "apply_patch"];

const responses = {
  ...openAi,
  path: "/v1/responses",
  /** A tool in a namespace is named NAMESPACE__TOOL, also in a call. */
  toolsOf: ({ tools = [], input }) =>
    [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
      ({ type, name = type, tools: members }) =>
        members?.map((member) => (name === "functions" ? member.name : `${name}__${member.name}`)) ?? name,
    ),
  read: ({ input }) =>
    input.flatMap(
      ({ type, role, content, call_id: id, name, arguments: json, output, encrypted_content }) => {
        if (type === "custom_tool_call") return [{ role: "call", id, name }];
        if (type === "reasoning") return [{ role: "thought", proof: encrypted_content }];
        if (type === "function_call") return [{ role: "call", id, name, input: JSON.parse(json) }];
        if (type?.endsWith("call_output"))
          return [{ role: "result", id, text: textIn(output) }, ...imagesIn(output)];
        return [{ role: role === "developer" ? "system" : role, text: textIn(content) }];
      },
    ),
  events({ text, thought, calls, atLimit }) {
    const response = { id: "resp_1", object: "response", created_at: 1, model: "m" };
    const items = [
      thought && {
        item: { type: "reasoning", id: "rs_1", summary: [] },
        done: { encrypted_content: thought },
      },
      text && {
        item: { type: "message", id: "msg_1", role: "assistant", content: [] },
        deltas: ["response.output_text.delta", text],
        done: { content: [{ type: "output_text", text, annotations: [] }] },
      },
      ...calls.map(({ id, name, json }, at) => {
        if (CUSTOM_TOOLS.includes(name))
          return { item: { type: "custom_tool_call", call_id: id, name, input: "" }, done: { input: json } };
        const [, namespace, member = name] = /^(mcp__tool_host)__(.*)/.exec(name) ?? [];
        return {
          item: {
            type: "function_call",
            id: `fc_${at}`,
            call_id: id,
            namespace,
            name: member,
            arguments: "",
          },
          deltas: ["response.function_call_arguments.delta", json],
          done: { arguments: json },
        };
      }),
    ].filter(Boolean);
    const body = items.flatMap(({ item, deltas: [type, whole] = [], done }, output_index) => [
      { type: "response.output_item.added", output_index, item: { ...item, status: "in_progress" } },
      ...pieces(whole).map((delta) => ({ type, item_id: item.id, output_index, content_index: 0, delta })),
      { type: "response.output_item.done", output_index, item: { ...item, ...done, status: "completed" } },
    ]);
    const usage = { input_tokens: 11, output_tokens: 7, total_tokens: 18 };
    const incomplete_details = atLimit ? { reason: "max_output_tokens" } : null;
    const type = atLimit ? "response.incomplete" : "response.completed";
    return {
      body: named([{ type: "response.created", response }, ...body]),
      ending: named([{ type, response: { ...response, usage, incomplete_details } }]),
    };
  },
};

const anthropic = {
  path: "/v1/messages",
  keyOf: (headers) => headers["x-api-key"],
  error: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
  toolsOf: ({ tools = [] }) => tools.map(({ name }) => name),
  read: ({ system, messages }) => [
    { role: "system", text: textIn(system) },
    ...messages.flatMap(({ role, content }) =>
      blocksOf(content).flatMap(({ type, text, id, name, input, tool_use_id, content, signature }) => {
        if (type === "thinking") return [{ role: "thought", proof: signature }];
        if (type === "tool_use") return [{ role: "call", id, name, input }];
        if (type !== "tool_result") return [{ role, text }];
        return [{ role: "result", id: tool_use_id, text: textIn(content) }, ...imagesIn(content)];
      }),
    ),
  ],
  events({ text, thought, calls, atLimit }) {
    const blocks = [
      thought && [
        { type: "thinking", thinking: "" },
        [
          { type: "thinking_delta", thinking: "Hmm." },
          { type: "signature_delta", signature: thought },
        ],
      ],
      text && [{ type: "text", text: "" }, pieces(text).map((text) => ({ type: "text_delta", text }))],
      ...calls.map(({ id, name, json }) => [
        { type: "tool_use", id, name, input: {} },
        pieces(json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ]),
    ].filter(Boolean);
    const usage = { input_tokens: 11, output_tokens: 1 };
    const message = { id: "msg_1", type: "message", role: "assistant", model: "m", content: [], usage };
    const stop_reason = atLimit ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
    return {
      body: named([
        { type: "message_start", message },
        { type: "ping" },
        ...blocks.flatMap(([content_block, deltas], index) => [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ]),
      ]),
      ending: named([
        { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 7 } },
        { type: "message_stop" },
      ]),
    };
  },
};

const gemini = {
  path: "/v1beta/models/gemini-2.5-pro:streamGenerateContent",
  keyOf: (headers) => headers["x-goog-api-key"],
  error: (message) => ({ error: { code: 400, message, status: "INVALID_ARGUMENT" } }),
  toolsOf: ({ tools = [] }) =>
    tools.flatMap((tool) => tool.functionDeclarations?.map(({ name }) => name) ?? Object.keys(tool)),
  read: ({ systemInstruction, contents }) => [
    { role: "system", text: textIn(systemInstruction?.parts) },
    ...contents.flatMap(({ role, parts }) =>
      parts.map(({ text, functionCall: call, functionResponse: result, inlineData }) => {
        if (call) return { role: "call", id: call.id, name: call.name, input: call.args };
        if (result)
          return { role: "result", id: result.id, text: result.response.output ?? result.response.error };
        return inlineData ? { role: "image" } : { role: role === "model" ? "assistant" : role, text };
      }),
    ),
  ],
  events({ text, calls }) {
    const parts = [
      ...(text ? [{ text }] : []),
      ...calls.map(({ id, name, json }) => ({ functionCall: { id, name, args: JSON.parse(json) } })),
    ];
    const candidates = [{ content: { role: "model", parts }, finishReason: "STOP" }];
    const usageMetadata = { promptTokenCount: 11, candidatesTokenCount: 7, totalTokenCount: 18 };
    return { body: [], ending: [`data: ${JSON.stringify({ candidates, usageMetadata })}\n\n`] };
  },
};

/** The kinds of provider that the model loop speaks. */
export const KINDS = ["openai-chat", "openai-responses", "anthropic"];
export const FORMATS = { "openai-chat": chat, "openai-responses": responses, anthropic, gemini };
