import { counted, defineWords } from "../language.ts";

export const words = defineWords(
  {
    now: "Right now",
    disconnect: "Disconnect",
    disconnectNote: "Disconnect ends these commands. The assistant may come back, unless you also pause.",
    connected: "Connected",
    notConnected: "Not connected",
    inFolder: "In the folder ",
    running: (count: number) =>
      count === 0 ? "no command is running" : `running ${counted(count, "command")}`,
    shared: (count: number) => (count === 0 ? "no folder is shared" : `${counted(count, "folder")} shared`),
    jobs: "Jobs",
    jobsNote: "These commands keep running when the assistant has left, and if you pause or quit.",
    since: (time: string) => `since ${time}`,
    endJob: "End",
    endJobTitle: "End this job?",
    endJobText: "It stops at once, and work that it has not saved is lost.",
  },
  {
    now: "当前状态",
    disconnect: "断开连接",
    disconnectNote: "断开连接会结束这些命令。如果不同时暂停，助手还可以再连上来。",
    connected: "已连接",
    notConnected: "未连接",
    inFolder: "所在文件夹：",
    running: (count) => (count === 0 ? "没有正在运行的命令" : `正在运行 ${count} 条命令`),
    shared: (count) => (count === 0 ? "没有共享文件夹" : `已共享 ${count} 个文件夹`),
    jobs: "后台任务",
    jobsNote: "助手离开后，或者你暂停、退出时，这些命令仍会继续运行。",
    since: (time) => `开始于 ${time}`,
    endJob: "结束",
    endJobTitle: "结束这个任务？",
    endJobText: "它会立即停止，尚未保存的工作将会丢失。",
  },
);
