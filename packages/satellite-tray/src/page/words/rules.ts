// The words of the Rules screen.

export const rulesEn = {
  rulesNote:
    "Rules are exceptions. They hold for all your assistants, unless they name one. Most people need none.",
  noRules: "There are no rules.",
  ruleKinds: {
    command: "Commands that begin with",
    path: "Files that match",
    tool: "The tool",
    group: "Tools in the group",
  },
  exactCommand: "Exactly the command",
  onlyFor: (agent: string) => `only for ${agent}`,
  forNobody: "for an assistant that no longer has access",
  onlyIn: (folder: string) => `only in ${folder}`,
  accesses: { read: "reading only", write: "changing only" },
  decisions: { allow: "Allow", "needs-approval": "Ask me", deny: "Block" },
  until: (time: string) => `until ${time}`,
  allowsEverything: "This program runs whatever it is given, so the rule allows everything.",
  addRule: "Add a rule",
  ruleAbout: "About",
  ruleText: "Words or pattern",
  ruleThen: "Then",
  ruleFor: "For",
  allAssistants: "All assistants",
  add: "Add",
};

export const rulesZh: typeof rulesEn = {
  rulesNote: "规则是例外设置。除非指明了某个助手，否则对所有助手都生效。大多数人不需要设置。",
  noRules: "还没有规则。",
  ruleKinds: { command: "命令开头为", path: "文件匹配", tool: "工具", group: "工具组" },
  exactCommand: "命令恰好是",
  onlyFor: (agent) => `仅限 ${agent}`,
  forNobody: "针对一个已无权访问的助手",
  onlyIn: (folder) => `仅在 ${folder} 中`,
  ruleFor: "适用于",
  allAssistants: "所有助手",
  accesses: { read: "仅读取", write: "仅修改" },
  decisions: { allow: "允许", "needs-approval": "先问我", deny: "阻止" },
  until: (time) => `有效期至 ${time}`,
  allowsEverything: "这个程序会运行交给它的任何内容，因此这条规则等于允许一切。",
  addRule: "添加规则",
  ruleAbout: "对象",
  ruleText: "文字或匹配模式",
  ruleThen: "处理方式",
  add: "添加",
};
