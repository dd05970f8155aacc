import { fileError } from "@tool-host/platform";
import {
  type ErrorCode,
  type Failure,
  maskSecrets,
  ownerWordsOf,
  systemCode,
  toFailure,
} from "@tool-host/protocol";
import { sentences, type Words } from "./fact.ts";

/** Why something failed, for an owner: as true of an assistant's call in history as of their own click. */
const WHY: Record<ErrorCode, [en: string, zh: string]> = {
  InvalidInput: ["The request was incomplete or made no sense.", "请求不完整或无法理解。"],
  ToolNotFound: ["This computer has no such ability.", "这台电脑没有这项功能。"],
  NotConnected: ["There was no connection.", "当时没有连接。"],
  HubUnavailable: ["The other computer cannot be reached.", "无法连上对方的电脑。"],
  HostNotRegistered: ["That pairing has ended.", "该配对已经结束。"],
  HostOffline: ["This computer was offline.", "这台电脑当时处于离线状态。"],
  HostPaused: ["You had paused this computer.", "你当时已暂停这台电脑。"],
  AuthenticationFailed: ["A key is missing, or was not accepted.", "密钥丢失，或者没有被接受。"],
  InviteInvalid: ["This invite does not work.", "这个邀请无法使用。"],
  ProtocolMismatch: ["Two versions of tool-host do not fit together.", "两个版本的 tool-host 互不兼容。"],
  ToolContractMismatch: [
    "The other side has a different version of tool-host.",
    "对方的 tool-host 版本不同。",
  ],
  WorkspaceNotFound: ["That folder is not shared, or is no longer there.", "该文件夹没有共享，或已不存在。"],
  WorkspaceBusy: ["An assistant is using that folder.", "有助手正在使用该文件夹。"],
  LeaseLost: ["The assistant's connection ended.", "助手的连接已中断。"],
  PolicyDenied: ["Your settings do not allow this.", "你的设置不允许这样做。"],
  ApprovalDeclined: ["The request was declined.", "该请求被拒绝了。"],
  ApprovalExpired: [
    "Nobody answered in time, so nothing was done.",
    "没有人及时答复，因此没有执行任何操作。",
  ],
  PlanMode: [
    "The assistant was only planning, and could change nothing.",
    "助手当时只在做计划，不能改动任何东西。",
  ],
  Pending: ["It has not finished yet.", "操作还没有完成。"],
  RemoteOutcomeUnknown: ["The connection broke before the result was known.", "还不知道结果，连接就中断了。"],
  Cancelled: ["It was stopped before it finished.", "操作在完成之前被中止了。"],
  Timeout: ["It took too long.", "操作用时太长。"],
  LimitExceeded: ["It was too large, or too much was going on at once.", "内容太大，或同时进行的操作太多。"],
  FileNotFound: ["The file or folder does not exist.", "文件或文件夹不存在。"],
  FileExists: ["Something with that name is already there.", "已有同名的文件或文件夹。"],
  FileChanged: ["The file had changed in the meantime.", "文件在此期间已被改动。"],
  FileInUse: ["Another program is using the file.", "另一个程序正在使用该文件。"],
  NotAFile: ["It is not an ordinary file.", "它不是普通文件。"],
  LinkRefused: ["It is a link that is not safe to follow.", "它是一个不能安全打开的链接。"],
  NameRefused: ["That name cannot be used on this computer.", "这台电脑上不能使用这个名称。"],
  ChecksumMismatch: ["A file was damaged on its way.", "文件在传输途中损坏了。"],
  DiskFull: ["The disk is full.", "磁盘已满。"],
  FileIoError: ["A file could not be read or written.", "无法读取或写入文件。"],
  EditMismatch: [
    "The text to replace was not found, or was found more than once.",
    "没有找到要替换的文字，或找到了不止一处。",
  ],
  EncodingError: ["The text does not fit the way that the file is encoded.", "文字与文件的编码不符。"],
  TerminalNotFound: ["That command is no longer running.", "该命令已不在运行。"],
  JobNotFound: ["That background job is no longer there.", "该后台任务已不存在。"],
  SandboxUnavailable: [
    "The sandbox did not work, so the command did not run.",
    "沙盒无法工作，因此命令没有运行。",
  ],
  LspUnavailable: [
    "The program that analyses code is missing or failed.",
    "分析代码的程序没有安装或出了故障。",
  ],
  PluginFailed: ["A plugin failed.", "插件出了故障。"],
  McpServerFailed: [
    "A program that gives the assistant more tools failed.",
    "为助手提供工具的程序出了故障。",
  ],
  BrowserFailed: ["The assistant's browser, or a page in it, failed.", "助手的浏览器或其中的网页出了故障。"],
  DesktopFailed: ["The screen could not be seen or used.", "无法查看或操作屏幕。"],
  ElementNotFound: ["What the assistant aimed at was not there.", "助手要操作的对象不存在。"],
  FetchFailed: ["A web page could not be loaded.", "无法加载网页。"],
  ModelFailed: ["The assistant's model could not be reached.", "无法连上助手的模型。"],
  NotifyFailed: ["The server for your phone could not be used.", "无法使用手机通知的服务器。"],
  Internal: ["Something unexpected went wrong in tool-host.", "tool-host 出现了意外的错误。"],
};

const TRY_AGAIN: Words = {
  en: "Try again. If it keeps happening, tell the person who invited you.",
  zh: "请重试。如果问题一直存在，请告诉邀请你的人。",
};

/** One sentence for a call's outcome in the audit log. A code from a newer version is `Internal` to this one. */
export function whyFailed(code: string): Words {
  const [en, zh] = WHY[Object.hasOwn(WHY, code) ? (code as ErrorCode) : "Internal"];
  return { en, zh };
}

/** What an owner is told of an error: what happened, and what to do. */
export interface Explanation extends Words {
  code: ErrorCode;
  /** The error's own text, if nobody foresaw that an owner would meet it. It is for copying, and is never shown. */
  report?: string;
}

/** Node's errors about a file say which. */
function asFailure(error: unknown): Failure {
  const path = systemCode(error) && error instanceof Error && "path" in error ? error.path : undefined;
  return toFailure(typeof path === "string" ? fileError(error, path) : error);
}

/** Whatever was thrown, in the owner's words: those that it was given with `explained`, or else its code's. */
export function explain(error: unknown): Explanation {
  const failure = asFailure(error);
  const { code, message } = failure;
  const words = ownerWordsOf(failure);
  if (words) return { code, en: words.en, zh: words.zh };
  return { code, ...sentences(whyFailed(code), TRY_AGAIN), report: maskSecrets(`${code}: ${message}`) };
}
