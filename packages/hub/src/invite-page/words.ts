const en = {
  tag: "en",
  other: { code: "zh", tag: "zh-Hans", name: "简体中文" },
  title: "An invite to share a folder",
  machine: "The machine named",
  asks: "asks to work in a folder on your computer",
  meaning:
    "An AI assistant on that machine would use a folder that you choose. Nothing is shared until you allow it, and you can pause or stop it at any time.",
  expires: "Works once. Expires",
  cutShort: "This link was cut short",
  cutShortNext:
    "Its last part, after the # sign, is missing. Copy the whole link from the message, or ask for it again.",
  needsScript:
    "This page needs JavaScript to hand the link over. Or copy the whole link, open tool-host, and choose Paste an invite.",
  onPhone: "Open this link on the computer that has the folder. tool-host does not run on phones or tablets.",
  install: "Install tool-host",
  installOnce: "Only the first time. It needs no administrator.",
  downloadFor: "Download for",
  howTo: {
    win32: "Extract the zip file, then double-click “Install tool-host”.",
    darwin:
      "Open the zip file, then “Install tool-host”. If macOS stops it, allow it in System Settings, under Privacy & Security.",
    linux: "In the file’s Properties, allow it to run as a program. Then open it.",
  },
  targets: {
    "win32-x64": "Windows",
    "darwin-arm64": "Mac (Apple silicon)",
    "darwin-x64": "Mac (Intel)",
    "linux-x64": "Linux",
    "linux-arm64": "Linux (ARM)",
  },
  open: "Open the invite",
  openNext: "tool-host shows who is asking, and lets you choose the folder and what is allowed.",
  pasteNext:
    "You were also sent a link that begins with tool-host://. Click it, or copy it, open tool-host, and choose Paste an invite.",
  openButton: "Open in tool-host",
  notInstalled: "Nothing opened? Install tool-host first",
  npmRoute:
    "There is no download for your system here. Ask the sender for one, or for tool-host’s source. With Node 20.19 or later, run this in the source’s folder:",
  npmThen: "Then start it, and paste the invite’s link into its window:",
  otherSystems: "Downloads for other systems",
  terminal: "Use a terminal instead",
  terminalNext: "Run this in the folder that you want to share, and then tool-host serve.",
  copy: "Copy",
  copied: "Copied",
  selected: "Selected: copy it with your keyboard",
  caution: "Not expecting this, or unsure who sent it? Just close this page.",
  gone: "This invite no longer works",
  goneNext: "It has expired, or has already been used. Ask the person who sent it for a new one.",
  goneJoined: "If you have just accepted it, all is well: you can close this page.",
};

export type InviteWords = typeof en;

const zh: InviteWords = {
  tag: "zh-Hans",
  other: { code: "en", tag: "en", name: "English" },
  title: "共享文件夹的邀请",
  machine: "另一台电脑",
  asks: "请求使用你电脑上的一个文件夹",
  meaning:
    "那台电脑上的 AI 助手将使用你选定的文件夹。在你允许之前不会共享任何内容，之后也可以随时暂停或停止。",
  expires: "仅可使用一次。有效期至",
  cutShort: "这个链接不完整",
  cutShortNext: "链接中 # 号之后的部分缺失了。请从消息中复制完整的链接，或请对方重新发送。",
  needsScript:
    "本页需要 JavaScript 才能转交链接。你也可以复制完整的链接，打开 tool-host，然后选择“粘贴邀请”。",
  onPhone: "请在文件夹所在的电脑上打开此链接。tool-host 无法在手机或平板上运行。",
  install: "安装 tool-host",
  installOnce: "只需安装一次，无需管理员权限。",
  downloadFor: "下载",
  howTo: {
    win32: "解压 zip 文件，然后双击“Install tool-host”。",
    darwin:
      "打开 zip 文件，再打开“Install tool-host”。如果被 macOS 拦截，请在“系统设置”的“隐私与安全性”中允许。",
    linux: "在文件的“属性”中允许它作为程序运行，然后打开它。",
  },
  targets: {
    "win32-x64": "Windows 版",
    "darwin-arm64": "Mac 版（Apple 芯片）",
    "darwin-x64": "Mac 版（Intel）",
    "linux-x64": "Linux 版",
    "linux-arm64": "Linux 版（ARM）",
  },
  open: "打开邀请",
  openNext: "tool-host 会显示是谁在请求，并由你选择文件夹和允许的操作。",
  pasteNext:
    "你还收到了一个以 tool-host:// 开头的链接。请点击它，或复制后打开 tool-host，然后选择“粘贴邀请”。",
  openButton: "在 tool-host 中打开",
  notInstalled: "没有反应？请先安装 tool-host",
  npmRoute:
    "这里没有适合你的系统的安装包。请向发送者索取安装包或 tool-host 的源代码。装好 Node 20.19 或更高版本后，在源代码文件夹中运行：",
  npmThen: "然后启动它，并把邀请链接粘贴到它的窗口中：",
  otherSystems: "其他系统的安装包",
  terminal: "改用终端",
  terminalNext: "在要共享的文件夹中运行以下命令，然后运行 tool-host serve。",
  copy: "复制",
  copied: "已复制",
  selected: "已选中，请用键盘复制",
  caution: "没料到会收到邀请，或不确定是谁发的？直接关闭本页即可。",
  gone: "此邀请已失效",
  goneNext: "它已过期或已被使用。请向发送者索取新的邀请。",
  goneJoined: "如果你刚刚接受了这个邀请，则一切正常，可以关闭本页。",
};

export const WORDS = { en, zh };
export type InviteLanguage = keyof typeof WORDS;
