import { defineWords } from "../language.ts";

export const words = defineWords(
  {
    welcome: [
      "Share a folder with an assistant",
      "Ask the person who runs the assistant for an invite. Nothing is shared until you allow it.",
    ],
    inviteLink: "Invite link",
    next: "Continue",
    consentTitle: "would like to work on this computer",
    consentLead: "It is an AI assistant. Allow it only if you expected this invite from someone you trust.",
    validUntil: "Invite ends",
    codeNote:
      "After you allow, the person who invited you sees this code too. If theirs differs, revoke access.",
    replaces: "This assistant already has access. Allowing replaces that, and stops sharing:",
    allow: "Allow",
    storesNothing: "Declining saves nothing.",
  },
  {
    welcome: ["与助手共享一个文件夹", "请向使用助手的人索要邀请。在你允许之前，不会共享任何内容。"],
    inviteLink: "邀请链接",
    next: "继续",
    consentTitle: "想在这台电脑上工作",
    consentLead: "这是一个 AI 助手。只有当邀请来自你信任的人，而且你事先知情时，才应允许。",
    validUntil: "邀请有效期至",
    codeNote: "允许之后，邀请你的人也会看到这个核对码。如果两边不一致，请撤销访问权限。",
    replaces: "这个助手已有访问权限。允许后将取代原有权限，并停止共享：",
    allow: "允许",
    storesNothing: "拒绝不会保存任何内容。",
  },
);
