import * as z from "zod";
import { Mode, Nothing, text } from "./common.ts";
import { FolderChoice } from "./sharing.ts";

export interface Invitation {
  id: string;
  name: string;
  hub: string;
  code: string;
  expiresAt: string;
  /** The folders of an earlier pairing that this one would replace. */
  replaces?: string[];
}

/** An invite that stopped working while it waited for the owner. Declining it puts it away. */
export interface EndedInvite extends Pick<Invitation, "id" | "name"> {
  /** If not, it was withdrawn or spent. */
  hasExpired: boolean;
}

export const INVITE_REQUESTS = {
  examine: z.object({ link: text }),
  allow: z.object({ id: text, folder: FolderChoice, mode: Mode }),
  decline: z.object({ id: text }),
  dismissInviteProblem: Nothing,
};
