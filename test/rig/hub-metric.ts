import { once } from "node:events";
import { get } from "node:http";
import { text } from "node:stream/consumers";

/** One of a hub's metrics, by its name after `tool_host_hub_`. It leaves no connection open. */
export async function hubMetric({ metricsUrl }, name: string) {
  const [response] = await once(get(metricsUrl, { agent: false }), "response");
  return Number(new RegExp(`^tool_host_hub_${name} (\\d+)`, "m").exec(await text(response))[1]);
}
