import * as z from "zod";
import { Nothing, type Phrase, text } from "./common.ts";

/** It never has the topic, which the page asks for when it is to be shown. */
export interface PhoneView {
  server?: string;
  addedAt?: string;
  online: boolean;
  problem?: Phrase;
}

/** A QR code: the length of its side, and an SVG path of its dark squares. */
export interface QrCode {
  size: number;
  path: string;
}

export interface SubscriptionView {
  server: string;
  topic: string;
  addedAt?: string;
  /** One opens the Android app, and the other the server's own page. */
  codes: { app: QrCode; web: QrCode };
}

export const PHONE_REQUESTS = {
  /** `language` is the page's own, which may be the browser's. */
  addPhone: z.object({ address: text, language: z.enum(["en", "zh"]) }),
  phoneSubscription: Nothing,
  testPhone: Nothing,
  removePhone: Nothing,
};

export interface PhoneReplies {
  phoneSubscription: SubscriptionView;
}
