import { explain } from "@tool-host/core";
import { browserLogins, type HostState } from "@tool-host/host";
import { messageOf } from "@tool-host/protocol";
import type { FoundProblem } from "./problem.ts";

function problemsOf(state: HostState, pairingId: string): FoundProblem[] {
  try {
    return browserLogins(state)
      .summary(pairingId)
      .watched.flatMap(({ url, status }, at) => {
        if (status !== "expired") return [];
        return {
          id: `login ${pairingId} ${at}`,
          title: { en: "A login of the assistant's browser has expired", zh: "助手浏览器里的一个登录已过期" },
          subject: url,
          advice: {
            en: "Ask the assistant to open this page and hand its browser over to you. Then sign in again.",
            zh: "请让助手打开这个网页并把浏览器交给你，然后重新登录。",
          },
          mayBeMeant: true,
        };
      });
  } catch (error) {
    const { en, zh } = explain(error);
    const title = {
      en: "The logins of an assistant's browser cannot be read",
      zh: "无法读取助手浏览器里的登录信息",
    };
    return [{ id: `logins ${pairingId}`, title, advice: { en, zh }, report: messageOf(error) }];
  }
}

export const loginProblems = (state: HostState) =>
  state.livePairings().flatMap(({ pairingId }) => problemsOf(state, pairingId));
