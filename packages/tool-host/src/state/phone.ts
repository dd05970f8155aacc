import { explain, type Words } from "@tool-host/core";
import { isDamaged, type StateFile } from "@tool-host/platform";
import * as z from "zod";

export const PHONE_APPROVAL_SECONDS = 3600;

/** Who answered, if it was a button on the phone. */
export const BY_PHONE = "owner (by phone)";

/** What is no secret about the owner's phone. The credential store has the rest, under `id`. */
const Phone = z.strictObject({ id: z.string().regex(/^[\w-]+$/), server: z.string(), addedAt: z.string() });
export type Phone = z.infer<typeof Phone>;

export const StoredPhone = z.strictObject({ phone: Phone.optional() });
export type StoredPhone = z.infer<typeof StoredPhone>;

/** How a running host stands with the ntfy server, once it has tried. */
export const PhoneLinkStatus = z.object({
  online: z.boolean(),
  problem: z.object({ en: z.string(), zh: z.string() }).optional(),
});
export type PhoneLinkStatus = z.infer<typeof PhoneLinkStatus>;

export interface PhoneStatus {
  /** These two are missing if the file is damaged. */
  server?: string;
  addedAt?: string;
  online: boolean;
  problem?: Words;
}

const damaged = (path: string): Words => ({
  en: `The file “${path}” is damaged. Remove the phone, and set it up again.`,
  zh: `文件“${path}”已损坏。请移除手机，然后重新设置。`,
});

/** Undefined if no phone is set up. */
export function phoneStatus(file: StateFile<StoredPhone>, link?: PhoneLinkStatus): PhoneStatus | undefined {
  try {
    const { phone } = file.read();
    return phone && { server: phone.server, addedAt: phone.addedAt, online: false, ...link };
  } catch (error) {
    const { en, zh } = isDamaged(error) ? damaged(file.path) : explain(error);
    return { online: false, problem: { en, zh } };
  }
}
