import { defineWords, phrases } from "../language.ts";

export const words = defineWords(
  {
    problems: phrases({
      InviteInvalid: "This invite does not work. Check that you copied all of it, or ask for a new one.",
      HubUnavailable:
        "The other computer cannot be reached. Check your connection, or ask the person who invited you.",
      ApprovalExpired: "That request is no longer waiting, so nothing was done.",
      FileExists: "Something with that name is already there. Choose another name.",
      NameRefused: "A folder cannot have that name. Choose another.",
      FileNotFound: "That folder is no longer there.",
      DiskFull: "The disk is full. Free some space, and try again.",
      settings: "Some settings cannot be read. Show this to the person who invited you.",
    }),
    otherProblem: "That did not work.",
  },
  {
    problems: phrases({
      InviteInvalid: "这个邀请无法使用。请检查是否复制完整，或索要新的邀请。",
      HubUnavailable: "无法连上对方的电脑。请检查网络，或联系邀请你的人。",
      ApprovalExpired: "该请求已不再等待，因此没有执行任何操作。",
      FileExists: "已有同名的项目，请换一个名称。",
      NameRefused: "文件夹不能使用这个名称，请换一个。",
      FileNotFound: "该文件夹已不存在。",
      DiskFull: "磁盘已满。请腾出一些空间后重试。",
      settings: "部分设置无法读取。请把这条信息告诉邀请你的人。",
    }),
    otherProblem: "操作没有成功。",
  },
);
