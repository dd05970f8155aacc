import * as z from "zod";
import { text } from "./common.ts";

/** A site that has left something in an assistant's browser. */
export interface LoginView {
  pairing: string;
  agent: string;
  site: string;
  /** Absent where nobody was seen to sign in. */
  signedInAt?: string;
}

export const LOGIN_REQUESTS = { signOut: z.object({ pairing: text, site: text }) };
