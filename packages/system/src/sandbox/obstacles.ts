// Why a machine has no sandbox, and what its owner can do about it.
import { existsSync, readFileSync } from "node:fs";
import { type Fact, posixLine, realPath } from "@tool-host/core";
import { orUndefined, visible } from "@tool-host/protocol";

const FORBIDDEN = {
  plain: "this computer's security settings forbid it, and its administrator can change them",
  zh: "系统的安全设置禁止了它，管理员可以解除这项限制",
};

/** Its words are one line: the cause, and the next step. */
export interface SandboxProblem extends Fact {
  /** For the owner's window, where `en` quotes a program or names a command. `zh` never does. */
  plain?: string;
  /** The cure in full, for `doctor`, where it is too long for that line. */
  fix?: string;
}

export const notInstalled = (program: string, pack: string): SandboxProblem => ({
  code: "not-installed",
  fields: { program },
  en: `${program} is not installed; install the package ${pack}`,
  zh: `没有安装 ${program}；请安装软件包 ${pack}`,
});

export const misplaced = (path: string): SandboxProblem => ({
  code: "misplaced",
  en: `there is no bubblewrap at ${visible(path)}; correct sandbox.bubblewrap`,
  plain: `the settings say that bubblewrap, which it needs, is at ${visible(path)}, and it is not there`,
  zh: `按照设置，它需要的程序 bubblewrap 应该在 ${visible(path)}，但那里没有`,
});

export const otherProcessor = (name: string): SandboxProblem => ({
  code: "other-processor",
  en: `there is none for ${name} processors`,
  zh: `没有适用于 ${name} 处理器的沙盒`,
});

export const OTHER_SYSTEM: SandboxProblem = {
  code: "other-system",
  en: "there is one only for Linux and macOS",
  zh: "只有 Linux 和 macOS 上才有沙盒",
};

export const seatbeltFails = (failure: string): SandboxProblem => ({
  code: "seatbelt",
  en: `Seatbelt fails with "${failure}"`,
  plain: "macOS did not start it",
  zh: "macOS 没能启动它",
});

const PROFILE_FILE = "/etc/apparmor.d/tool-host-bwrap";

/** The lines of a profile that lets this one program make user namespaces, and confines it no further. */
function profileFor(bubblewrap: string): string[] {
  // AppArmor goes by the real path, and reads it as a glob.
  const path = realPath(bubblewrap);
  const octal = (text: string) =>
    [...Buffer.from(text)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`);
  const spelled = path.replace(/[^\w/.+ -]+/g, (text) => octal(text).join(""));
  // Of two profiles for one program, neither holds. Under the name that later Ubuntus use, one replaces the other.
  const name = path === "/usr/bin/bwrap" ? "bwrap" : "tool-host-bwrap";
  return [
    "abi <abi/4.0>,",
    "include <tunables/global>",
    `profile ${name} "${spelled}" flags=(unconfined) {`,
    "userns,",
    "}",
  ];
}

function appArmor(bubblewrap: string): SandboxProblem {
  const write = `${posixLine(["printf", "%s\\n", ...profileFor(bubblewrap)])} | sudo tee ${PROFILE_FILE}`;
  return {
    code: "apparmor",
    en: "AppArmor restricts user namespaces, and tool-host doctor prints the profile that allows them",
    ...FORBIDDEN,
    fix: `Let bubblewrap make user namespaces, for every user of this machine, with this AppArmor profile: ${write} && sudo apparmor_parser -r ${PROFILE_FILE}`,
  };
}

const switchedOff = (name: string, value: number): SandboxProblem => ({
  code: "sysctl",
  en: `${name} is 0, which forbids user namespaces, and tool-host doctor prints the commands that allow them`,
  ...FORBIDDEN,
  fix: `Allow user namespaces, for every user of this machine: echo ${name}=${value} | sudo tee -a /etc/sysctl.d/99-tool-host.conf && sudo sysctl -p /etc/sysctl.d/99-tool-host.conf`,
});

const CONTAINER: SandboxProblem = {
  code: "container",
  en: "this container may forbid user namespaces, and tool-host doctor prints the options that allow them",
  plain: "tool-host runs in a container, which seems to forbid it",
  zh: "tool-host 运行在容器里，而容器似乎禁止了它",
  fix: "Run tool-host outside the container. Or start the container with these options, which weaken its own walls: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined (for Podman, --security-opt unmask=ALL)",
};

const TOO_OLD: SandboxProblem = {
  code: "too-old",
  en: "upgrade bubblewrap",
  plain: "bubblewrap, which it needs, is too old; upgrade that package",
  zh: "它需要的程序 bubblewrap 版本太旧，请升级这个软件包",
};

const UNKNOWN: SandboxProblem = {
  code: "unknown",
  en: "this system may forbid user namespaces",
  plain: "this computer's security settings seem to forbid it",
  zh: "系统的安全设置似乎禁止了它",
};

/** AppArmor lets the namespace be made, and then denies every right in it. A container refuses earlier, or at a mount. */
const RIGHTS_DENIED = /setting up [ug]id map: Permission denied|RTM_NEW\w+: Operation not permitted/;
const CONTAINER_MARKS = ["/.dockerenv", "/run/.containerenv", "/run/systemd/container"];

const sysctl = (name: string) =>
  orUndefined(() => readFileSync(`/proc/sys/${name.replace(".", "/")}`, "utf8").trim());

function causeOf(bubblewrap: string, failure: string): SandboxProblem {
  if (failure.includes("Unknown option")) return TOO_OLD;
  const switches = { "user.max_user_namespaces": 15_000, "kernel.unprivileged_userns_clone": 1 };
  for (const [name, value] of Object.entries(switches))
    if (sysctl(name) === "0") return switchedOff(name, value);
  const restricts = sysctl("kernel.apparmor_restrict_unprivileged_userns");
  if (restricts !== "0" && RIGHTS_DENIED.test(failure)) return appArmor(bubblewrap);
  // A container shows its host's switch, though a profile inside it would change nothing.
  if (CONTAINER_MARKS.some((mark) => existsSync(mark))) return CONTAINER;
  return restricts === "1" && /permi/i.test(failure) ? appArmor(bubblewrap) : UNKNOWN;
}

/** `failure` is the last line that a trial of `bubblewrap` printed. */
export function bubblewrapFails(bubblewrap: string, failure: string): SandboxProblem {
  const cause = causeOf(bubblewrap, failure);
  return {
    ...cause,
    en: `bubblewrap fails with "${failure}"; ${cause.en}`,
  };
}
