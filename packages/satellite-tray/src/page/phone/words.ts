import { defineWords } from "../language.ts";

export const words = defineWords(
  {
    lead: "Answer the assistant's requests when you are away from this computer.",
    none: "No phone is set up",
    offer:
      "Each request arrives as a notification in the ntfy app. You can decline any there, and allow the simple ones once. Requests then wait longer for your answer.",
    setUp: "Set up a phone",
    server: "Server",
    serverHint: "Leave this as it is, unless you have an ntfy server of your own.",
    whatIsSent:
      "Requests will go through this server, with their commands, file names and sites. What is in your files is never sent.",
    whoCanAnswer:
      "Your phone gets them under a secret name, its topic. Whoever can read that topic, this server included, can answer for you.",
    confirm: "Set up",
    states: {
      online: "Requests also go to your phone",
      connecting: "Connecting to the server…",
      failing: "Your phone cannot be reached",
    },
    test: "Send a test",
    sent: "Sent. It should be on your phone now.",
    remove: "Remove",
    removeTitle: "Remove the phone?",
    removeText:
      "Requests will appear only on this computer, and the buttons on your phone will stop working. If you set it up again, you get a new topic.",
    subscribe: "Connect your phone",
    show: "Show the code",
    hide: "Hide the code",
    hidden: "The code is hidden, because anyone who sees it can answer for you.",
    kind: "Kind of phone",
    kinds: { app: "Android", web: "iPhone" },
    steps: {
      app: [
        "Install the ntfy app.",
        "Scan this code with the camera, and open the link in ntfy.",
        "Turn on instant delivery there, so that requests arrive at once.",
      ],
      web: [
        "Install the ntfy app.",
        "Tap + in it, and enter this topic and server.",
        "To save typing, scan this code and copy the topic from the end of the address.",
      ],
    },
    topic: "Topic",
    code: "QR code of the topic",
    keepSecret: "Keep this to yourself: whoever has the code or the topic can answer for you.",
    limits: "What you can answer there",
    allowed:
      "You can allow a short command, a site, a port or the reading of a file, if the notification shows all of it. You cannot allow a search, a copy, a change to files, a plugin, a background job, or a command that holds a secret or can take input. The notification then says why, and you can decline there or allow on this computer. An answer on the phone holds once, and makes no rule.",
  },
  {
    lead: "不在这台电脑旁边时，也能回答助手的请求。",
    none: "还没有设置手机",
    offer:
      "每个请求都会以通知的形式出现在 ntfy 应用里，你可以拒绝任何请求，简单的请求还可以允许一次。设置之后，请求会等你更久。",
    setUp: "设置手机",
    server: "服务器",
    serverHint: "如果你没有自己的 ntfy 服务器，保持不变即可。",
    whatIsSent: "请求会经过这个服务器，其中包括命令、文件名和网站。文件的内容不会被发送。",
    whoCanAnswer:
      "手机通过一个保密的名称接收请求，这个名称叫“主题”。任何能读取该主题的人，包括这个服务器，都能替你回答。",
    confirm: "设置",
    states: {
      online: "请求也会发送到你的手机",
      connecting: "正在连接服务器……",
      failing: "无法联系到你的手机",
    },
    test: "发送测试通知",
    sent: "已发送，请查看手机。",
    remove: "移除",
    removeTitle: "要移除手机吗？",
    removeText: "之后请求只会显示在这台电脑上，手机上的按钮也会失效。重新设置时会生成新的主题。",
    subscribe: "连接你的手机",
    show: "显示二维码",
    hide: "隐藏二维码",
    hidden: "二维码已隐藏，因为看到它的人都能替你回答。",
    kind: "手机类型",
    kinds: { app: "Android", web: "iPhone" },
    steps: {
      app: [
        "安装 ntfy 应用。",
        "用相机扫描二维码，并在 ntfy 中打开链接。",
        "在应用里开启即时推送，请求才会立即送达。",
      ],
      web: [
        "安装 ntfy 应用。",
        "在应用里点按“+”，填入这里的主题和服务器。",
        "不想手动输入的话，可以扫描二维码，从地址末尾复制主题。",
      ],
    },
    topic: "主题",
    code: "主题的二维码",
    keepSecret: "请勿外传：拿到二维码或主题的人都能替你回答。",
    limits: "在手机上可以回答什么",
    allowed:
      "只要通知能完整显示，你就可以允许运行简短的命令、访问网站或端口，以及读取文件。搜索、复制或改动文件、插件、后台任务，以及含有机密或能接收输入的命令，都不能在手机上允许。通知会说明原因，你可以在手机上拒绝，或到这台电脑上允许。手机上的回答只对这一次有效，不会生成规则。",
  },
);
