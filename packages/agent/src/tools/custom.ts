import { inputSchemaOf } from "@tool-host/core";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { LocalTool } from "../interface.ts";
import type { AgentTool } from "./agent-tool.ts";
import { toolSearch } from "./tool-search.ts";

export function schemaOf({
  name,
  input,
  inputSchema,
}: Pick<LocalTool<unknown>, "name" | "input" | "inputSchema">): z.ZodType {
  try {
    const schema =
      (input as z.ZodType | undefined) ?? (inputSchema ? z.fromJSONSchema(inputSchema) : z.looseObject({}));
    if (inputSchemaOf({ input: schema }).type !== "object") throw new Error("it does not describe an object");
    return schema;
  } catch (error) {
    throw new ToolHostError(
      "InvalidInput",
      `The input of ${name} must be a zod 4 object schema or a JSON Schema of an object (${messageOf(error)}).`,
    );
  }
}

/** A library user's tool, in the shape of the built-in ones. */
export function fromLocalTool<Input>(tool: LocalTool<Input>): AgentTool {
  const { name, description, group = "custom", readOnly = false, deferred } = tool;
  if (name === toolSearch.name)
    throw new ToolHostError("InvalidInput", `There is already a tool ${name}. Choose another name.`);
  return {
    name,
    description,
    group,
    readOnly,
    deferred,
    input: schemaOf(tool),
    async run(input, { signal, progress, conversationId }) {
      const returned = await tool.run(input as Input, { signal, progress, conversationId });
      if (typeof returned === "string") return { text: returned, data: {} };
      return {
        text: returned.text,
        data: { ...returned.data },
        ...(returned.images && { images: returned.images }),
      };
    },
  };
}
