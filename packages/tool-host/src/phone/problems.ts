// All that can go wrong with a phone, in our own words. What a server says is never passed on: it may hold the topic.
import type { Words } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";

const REFUSALS = {
  address: {
    en: "That is not the address of an ntfy server. Give one such as https://ntfy.sh.",
    zh: "这不是 ntfy 服务器的地址。请填写类似 https://ntfy.sh 的地址。",
  },
  topic: {
    en: "A topic has up to 64 letters, digits, dashes and underscores. Give only the server, and a topic is made for you.",
    zh: "主题最多 64 个字符，只能包含英文字母、数字、短横线和下划线。只填写服务器地址，就会自动生成主题。",
  },
  plain: {
    en: "Over http://, anyone on the network could read the requests and answer them. Give an address that begins with https://.",
    zh: "使用 http:// 时，网络上的任何人都能看到这些请求并替你回答。请填写以 https:// 开头的地址。",
  },
  guessable: {
    en: "That topic could be guessed, and whoever guesses it can answer for you. Give only the server, and a topic is made for you.",
    zh: "这个主题可能被猜到，而猜到的人就能替你回答。只填写服务器地址，就会自动生成主题。",
  },
  none: {
    en: "No phone is set up.",
    zh: "还没有设置手机。",
  },
  lost: {
    en: "The topic for your phone is no longer stored on this computer. Remove the phone, and set it up again.",
    zh: "这台电脑上已找不到手机所用的主题。请移除手机，然后重新设置。",
  },
} satisfies Record<string, Words>;

/** `next` is for a terminal alone. */
export function refusal(kind: keyof typeof REFUSALS, next = ""): ToolHostError {
  const words = REFUSALS[kind];
  return new ToolHostError("InvalidInput", `${words.en} ${next}`.trim()).explained(words);
}

const FAULTS = {
  unreachable: {
    en: "cannot be reached. Check the address and this computer's internet connection.",
    zh: "无法连接。请检查地址和这台电脑的网络连接。",
  },
  slow: {
    en: "does not answer in time. Check this computer's internet connection, or use another server.",
    zh: "没有及时响应。请检查这台电脑的网络连接，或换一个服务器。",
  },
  certificate: {
    en: "has a certificate that this computer does not trust. Check the address, or ask whoever runs the server.",
    zh: "的证书不受这台电脑信任。请检查地址，或联系服务器的管理员。",
  },
  proxy: {
    en: "cannot be reached through this computer's proxy. Check the proxy's address and password.",
    zh: "无法通过这台电脑的代理连接。请检查代理的地址和密码。",
  },
  denied: {
    en: "refuses access. Set the phone up with a login that may read and write its topics, as in https://NAME:PASSWORD@SERVER.",
    zh: "拒绝访问。请使用有权读写这些主题的账号设置手机，格式为 https://用户名:密码@服务器。",
  },
  buttons: {
    en: "would refuse the phone's buttons, which carry no password. Ask whoever runs it to let everyone write to the topics tool-host-answers-*.",
    zh: "会拒绝手机上的按钮，因为按钮不携带密码。请让服务器的管理员允许所有人向 tool-host-answers-* 这些主题发送消息。",
  },
  limited: {
    en: "takes no more messages from this computer for now. Wait, or use another server.",
    zh: "暂时不再接收这台电脑的消息。请稍后再试，或换一个服务器。",
  },
  failing: {
    en: "has a fault of its own. Wait, or use another server.",
    zh: "自身出现了故障。请稍后再试，或换一个服务器。",
  },
  foreign: {
    en: "does not answer as an ntfy server does. Check the address, and whether this network wants you to sign in.",
    zh: "的响应不像 ntfy 服务器。请检查地址，以及当前网络是否需要先登录。",
  },
} satisfies Record<string, Words>;
export type ServerFault = keyof typeof FAULTS;

export function serverFault(server: string, fault: ServerFault): ToolHostError {
  const [{ host }, { en, zh }] = [new URL(server), FAULTS[fault]];
  const words = { en: `The server ${host} ${en}`, zh: `服务器 ${host} ${zh}` };
  return new ToolHostError("NotifyFailed", words.en, { fault }).explained(words);
}

export const isFault = (error: unknown, fault: ServerFault) =>
  error instanceof ToolHostError && error.detail?.fault === fault;
