// What an owner is told when a hub cannot be reached, or refuses. To them it is the assistant's side.
import type { Failure, Words } from "./errors.ts";

const hostOf = (url: string) => new URL(url).host;

/** `code` is the system's, or `HTTP_` and a status. `isPlain`: it answered, but not with TLS. */
export function whyUnreachable(url: string, proxy: URL | undefined, code: string, isPlain: boolean): Words {
  const at = hostOf(url);
  if (code === "CERT_HAS_EXPIRED" || code === "CERT_NOT_YET_VALID")
    return {
      en: `The security certificate of ${at} is out of date. Check this computer's date and time. If they are right, tell the person who invited you.`,
      zh: `${at} 的安全证书不在有效期内。请检查这台电脑的日期和时间；如果没有错，请告诉邀请你的人。`,
    };
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID")
    return {
      en: `The security certificate of ${at} belongs to another address, so nothing was sent there. Ask the person who invited you for an invite with the right address.`,
      zh: `${at} 的安全证书属于另一个地址，因此没有向它发送任何内容。请向邀请你的人索要地址正确的邀请。`,
    };
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code))
    return {
      en: `This computer does not trust the security certificate of ${at}, so nothing was sent there. Tell the person who invited you.`,
      zh: `这台电脑不信任 ${at} 的安全证书，因此没有向它发送任何内容。请告诉邀请你的人。`,
    };
  if (isPlain)
    return {
      en: `${at} does not offer the secure connection that its address promises. Ask the person who invited you for a new invite.`,
      zh: `${at} 没有提供其地址所要求的加密连接。请向邀请你的人索要新的邀请。`,
    };
  if (code === "HTTP_407")
    return {
      en: "Your network's proxy wants a user name and password. Ask whoever looks after the network.",
      zh: "你所在网络的代理服务器要求用户名和密码。请联系网络管理员。",
    };
  if (proxy)
    return {
      en: `${at} cannot be reached through your network's proxy, ${proxy.host}. Try another network, or ask whoever looks after this one.`,
      zh: `无法通过你所在网络的代理服务器 ${proxy.host} 连上 ${at}。请换一个网络，或联系网络管理员。`,
    };
  if (code.startsWith("HTTP_"))
    return {
      en: `Something other than tool-host answers at ${at}. If this network has a sign-in page, sign in first. Otherwise, tell the person who invited you.`,
      zh: `在 ${at} 应答的不是 tool-host。如果这个网络需要先登录，请先登录；否则请告诉邀请你的人。`,
    };
  if (code === "ENOTFOUND" || code === "EAI_AGAIN")
    return {
      en: `The address ${at} cannot be found. Check that you are online. If you are, ask the person who invited you for an invite that works from your network.`,
      zh: `找不到地址 ${at}。请检查是否已联网；如果已联网，请向邀请你的人索要在你的网络里能用的邀请。`,
    };
  if (code === "ECONNREFUSED")
    return {
      en: `Nothing is running at ${at}. Ask the person who invited you to start tool-host on their side.`,
      zh: `${at} 上没有程序在应答。请让邀请你的人启动他那边的 tool-host。`,
    };
  return {
    en: `${at} does not answer. Check that you are online, and ask the person who invited you whether their computer is on.`,
    zh: `${at} 没有应答。请检查是否已联网，并问问邀请你的人，他的电脑是否开着。`,
  };
}

export const otherHub = (url: string): Words => ({
  en: `The computer that now answers at ${hostOf(url)} is not the one that invited you. Ask the person who invited you for a new invite.`,
  zh: `现在在 ${hostOf(url)} 应答的不是当初邀请你的那台电脑。请向邀请你的人索要新的邀请。`,
});

export const OTHER_VERSION: Words = {
  en: "The other side has a version of tool-host that does not work with this one. Install the latest version on both computers.",
  zh: "对方的 tool-host 版本与这台电脑上的不兼容。请在两台电脑上都安装最新版本。",
};

export const HUB_IS_BUSY: Words = {
  en: "The other side has had too many requests, and is turning some away. Wait a minute, and try again.",
  zh: "对方收到的请求太多，暂时拒绝了一部分。请等一分钟再试。",
};

/** What a hub gives as `detail.invite`, from this version on. */
export type InviteFault = "used" | "expired" | "unknown" | "secret";

const INVITE_FAULTS: Record<InviteFault, Words> = {
  used: {
    en: "This invite has already been used, and each works only once. Ask for a new one. If it was not you who used it, say so.",
    zh: "这个邀请已经用过了，每个邀请只能用一次。请索要新的邀请；如果不是你用的，请告诉对方。",
  },
  expired: { en: "This invite has expired. Ask for a new one.", zh: "这个邀请已过期。请索要新的邀请。" },
  unknown: {
    en: "This invite has expired, or was withdrawn. Ask for a new one.",
    zh: "这个邀请已过期，或已被对方取消。请索要新的邀请。",
  },
  secret: {
    en: "Part of this invite is wrong. Copy all of it again, and paste it.",
    zh: "这个邀请有一部分不对。请重新完整地复制并粘贴。",
  },
};

/** Only the code and the flags count: a hub is not trusted to write to an owner. */
export function whyRefused({ code, detail = {} }: Failure): Words {
  if (code === "ProtocolMismatch") return OTHER_VERSION;
  if (code === "InviteInvalid")
    return (
      Object.entries(INVITE_FAULTS).find(([fault]) => fault === detail.invite)?.[1] ?? {
        en: "This invite has expired, or has already been used. Ask for a new one.",
        zh: "这个邀请已过期，或已经用过了。请索要新的邀请。",
      }
    );
  if (detail.twin === true) return TWIN;
  if (detail.removed === true)
    return {
      en: "The assistant has been removed from the server that connects you. Ask the person who invited you to add it again.",
      zh: "助手已被移出连接你们的服务器。请让邀请你的人重新添加它。",
    };
  if (code === "HostNotRegistered" || code === "AuthenticationFailed")
    return {
      en: "The other side no longer knows this computer. Ask the person who invited you for a new invite.",
      zh: "对方已经不认识这台电脑了。请向邀请你的人索要新的邀请。",
    };
  return {
    en: "The other side had a fault. Try again later, or tell the person who invited you.",
    zh: "对方出了故障。请稍后再试，或告诉邀请你的人。",
  };
}

export const TWIN: Words = {
  en: "Another computer is using this one's keys, as happens when a disk is copied. Quit tool-host there. If you know of no copy, revoke the assistant's access under Sharing, and ask for a new invite.",
  zh: "另一台电脑正在使用这台电脑的密钥，复制磁盘后会出现这种情况。请在那台电脑上退出 tool-host。如果你不知道有这样的副本，请在“共享”中撤销该助手的访问权限，再索要新的邀请。",
};
