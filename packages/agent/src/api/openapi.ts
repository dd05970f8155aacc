import { inputSchemaOf, isRecord, propertiesOf } from "@tool-host/core";
import { VERSION } from "@tool-host/platform";
import type * as z from "zod";
import { type ApiRoute, ROUTES } from "./routes.ts";
import { REPLIES } from "./schemas.ts";

const json = (schema: object) => ({ "application/json": { schema } });
const reply = (name: string) => ({
  description: name,
  content: json({ $ref: `#/components/schemas/${name}` }),
});

function parametersOf(input: z.ZodType | undefined, where: string): object[] {
  return Object.entries(propertiesOf(input && inputSchemaOf({ input }))).map(([name, schema]) => ({
    name,
    in: where,
    description: isRecord(schema) ? schema.description : undefined,
    schema,
  }));
}

function operationOf({ name, path, summary, body, query, headers, replies }: ApiRoute): object {
  const id = { name: "id", in: "path", required: true, schema: { type: "string" } };
  const responses = Object.entries({ ...replies, default: "Refused" });
  return {
    operationId: name,
    summary,
    parameters: [
      ...(path.includes(":id") ? [id] : []),
      ...parametersOf(query, "query"),
      ...parametersOf(headers, "header"),
    ],
    requestBody: body && {
      required: !body.safeParse({}).success,
      content: json(inputSchemaOf({ input: body })),
    },
    responses: Object.fromEntries(responses.map(([status, schema]) => [status, reply(schema)])),
  };
}

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of ROUTES)
    (paths[route.path.replace(":id", "{id}")] ??= {})[route.method.toLowerCase()] = operationOf(route);
  const schemas = Object.entries(REPLIES).map(([name, input]) => [name, inputSchemaOf({ input })] as const);
  return {
    openapi: "3.1.0",
    info: { title: "tool-host", version: VERSION, description: "MCP is served at /mcp, with the same keys." },
    security: [{ key: [] }],
    paths,
    components: {
      securitySchemes: { key: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(schemas),
    },
  };
}
