import { type HostState, loadPhone, ownerLanguage, preferencesOf } from "@tool-host/host";
import type { ActionsOf } from "../view/common.ts";
import type { PHONE_REQUESTS, PhoneReplies, QrCode } from "../view/phone.ts";

async function qrCodeOf(link: string): Promise<QrCode> {
  const { encode } = await import("uqr");
  const { size, data } = encode(link, { ecc: "M", border: 4 });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  return { size, path: squares.join("") };
}

export const phoneActions = (state: HostState): ActionsOf<typeof PHONE_REQUESTS, PhoneReplies> => ({
  async addPhone({ address, language }) {
    const { addPhone, readAddress } = await loadPhone();
    const read = readAddress(address);
    // No browser is there to ask when a question is sent.
    if (language !== ownerLanguage(state))
      await preferencesOf(state).update((stored) => (stored.language = language));
    await addPhone(state, read);
  },
  async phoneSubscription() {
    const addedAt = state.currentPhone()?.addedAt;
    const { server, topic, app, web } = await (await loadPhone()).phoneSubscription(state);
    return { server, topic, addedAt, codes: { app: await qrCodeOf(app), web: await qrCodeOf(web) } };
  },
  testPhone: async () => (await loadPhone()).testPhone(state),
  removePhone: async () => (await loadPhone()).removePhone(state),
});
