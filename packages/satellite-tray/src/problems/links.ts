import { explain, sentences } from "@tool-host/core";
import type { Host, HostOverview } from "@tool-host/host";
import { type FoundProblem, TRY_NOW } from "./problem.ts";

const KEEPS_TRYING = { en: "This computer keeps trying by itself.", zh: "这台电脑会自动继续尝试。" };

/** A hub is often a laptop that sleeps at night, so one that is only out of reach is not grave. */
export function linkProblems(host: Host): FoundProblem[] {
  return host.linkFaults().map(({ agent: { id, name }, error, since, redial }) => {
    const { code, report, ...why } = explain(error);
    const online = since === undefined;
    const passes = code === "HubUnavailable" || code === "LimitExceeded";
    return {
      id: `${passes ? "hub-unreachable" : "hub-refuses"} ${id}`,
      title: online
        ? {
            en: `A second computer is posing as this one to ${name}`,
            zh: `另一台电脑正以这台电脑的身份连接 ${name}`,
          }
        : { en: `${name} cannot reach this computer`, zh: `${name} 无法连接这台电脑` },
      advice: sentences(why, passes && KEEPS_TRYING),
      grave: !passes,
      since,
      report,
      cure: online ? undefined : { label: TRY_NOW, run: redial },
    };
  });
}

export function phoneProblems(phone: HostOverview["phone"]): FoundProblem[] {
  if (!phone?.problem) return [];
  const title = { en: "Your phone is not being asked", zh: "请求没有发到你的手机" };
  const cure = { label: { en: "Open Phone", zh: "打开“手机”" }, screen: "phone" } as const;
  return [{ id: "phone", title, advice: phone.problem, grave: true, cure }];
}
