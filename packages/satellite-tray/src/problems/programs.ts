import { explain } from "@tool-host/core";
import { type HostState, sharedServers } from "@tool-host/host";
import { messageOf } from "@tool-host/protocol";
import { type FoundProblem, TO_SHARING } from "./problem.ts";

const changed = (name: string): FoundProblem => ({
  id: `program ${name}`,
  title: { en: `The tools of ${name} have changed`, zh: `${name} 的工具有变动` },
  advice: {
    en: "Assistants cannot use the new or changed ones until you have seen the changes and accepted them.",
    zh: "在你查看并接受这些变动之前，助手无法使用新增或有变动的工具。",
  },
  mayBeMeant: true,
  cure: TO_SHARING,
});

export function programProblems(state: HostState): FoundProblem[] {
  try {
    return sharedServers(state).flatMap(({ name, withheld }) => (withheld.length > 0 ? changed(name) : []));
  } catch (error) {
    const { en, zh } = explain(error);
    const title = { en: "The list of shared programs cannot be read", zh: "无法读取共享程序的列表" };
    return [{ id: "programs", title, advice: { en, zh }, report: messageOf(error) }];
  }
}
