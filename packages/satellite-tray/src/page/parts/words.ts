import { defineWords } from "../language.ts";

// English and Chinese group digits alike.
const formatCount = (count: number) => count.toLocaleString("en");

export const common = defineWords(
  {
    tabs: {
      home: "Overview",
      changes: "Changes",
      sharing: "Sharing",
      rules: "Rules",
      history: "History",
      phone: "Phone",
      invite: "Invite",
      settings: "Settings",
    },
    cancel: "Cancel",
    close: "Close",
    showAll: (count: number) => `Show all ${formatCount(count)}`,
    showMore: (count: number) => `Show ${formatCount(count)} more`,
    showFewer: "Show fewer",
    notListed: (count: number) => `and ${formatCount(count)} more`,
    decline: "Decline",
    moreLines: (count: number) => `Lines not shown in full: ${count}.`,
    noLastEnding: "(no line break after this line)",
    technical: "Technical details",
    from: "Comes from",
    code: "Comparison code",
    decisions: { allow: "Allow", "needs-approval": "Ask me", deny: "Block" },
  },
  {
    tabs: {
      home: "概览",
      changes: "改动",
      sharing: "共享",
      rules: "规则",
      history: "记录",
      phone: "手机",
      invite: "邀请",
      settings: "设置",
    },
    cancel: "取消",
    close: "关闭",
    showAll: (count) => `显示全部 ${formatCount(count)} 项`,
    showMore: (count) => `再显示 ${formatCount(count)} 项`,
    showFewer: "收起",
    notListed: (count) => `另有 ${formatCount(count)} 项`,
    decline: "拒绝",
    moreLines: (count) => `还有 ${count} 行未完整显示。`,
    noLastEnding: "（这一行末尾没有换行）",
    technical: "技术细节",
    from: "来自",
    code: "核对码",
    decisions: { allow: "允许", "needs-approval": "先问我", deny: "阻止" },
  },
);
