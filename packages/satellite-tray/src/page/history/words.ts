import { defineWords, phrases } from "../language.ts";

export const words = defineWords(
  {
    noHistory: "Nothing has happened yet.",
    historyNote: "What assistants did or tried, and what you changed. The newest comes first.",
    outcomes: phrases({
      ok: "Done",
      running: "Running",
      started: "Started",
      ApprovalDeclined: "Declined",
      ApprovalExpired: "Not answered",
      PolicyDenied: "Blocked",
      HostPaused: "Refused while paused",
      Cancelled: "Stopped",
      LeaseLost: "Stopped",
    }),
    failed: "Failed",
    approved: "Approved",
  },
  {
    noHistory: "还没有任何活动。",
    historyNote: "助手做过或尝试过的事，以及你做的更改。最新的排在最前。",
    outcomes: phrases({
      ok: "已完成",
      running: "运行中",
      started: "已启动",
      ApprovalDeclined: "已拒绝",
      ApprovalExpired: "未答复",
      PolicyDenied: "已阻止",
      HostPaused: "暂停期间被拒绝",
      Cancelled: "已停止",
      LeaseLost: "已停止",
    }),
    failed: "失败",
    approved: "已批准",
  },
);
