// What the owner does with their phone, from a terminal or the window.
import { isDamaged } from "@tool-host/platform";
import { orUndefined, randomId, setupMs, visible } from "@tool-host/protocol";
import { tellHost } from "../owner/control.ts";
import { setFileAside } from "../owner/faults.ts";
import type { HostState } from "../state/host-state.ts";
import type { Phone } from "../state/phone.ts";
import { ownerLanguage } from "../state/preferences.ts";
import { PhoneAddress, type readAddress, type Subscription, subscriptionOf } from "./address.ts";
import * as events from "./events.ts";
import { WORDS } from "./message.ts";
import { Ntfy } from "./ntfy.ts";
import { refusal } from "./problems.ts";

export const machineName = (state: HostState) =>
  visible(orUndefined(() => state.machine.read().name) ?? "tool-host");

/** The server has as long to answer as a hub has. */
export const openNtfy = (state: HostState, address: PhoneAddress) =>
  new Ntfy(address, setupMs(state.timing("heartbeatSeconds")));

export async function storedAddress(state: HostState, phone = state.phone.read().phone) {
  if (!phone) throw refusal("none", "Add one with tool-host notify add URL.");
  const secret = await state.credentials.get(phone.id);
  const address = orUndefined(() => PhoneAddress.parse(JSON.parse(secret ?? "")));
  if (!address) throw refusal("lost");
  return address;
}

/** Tries every step that a question and its answer take. The message comes last, so it is sent only if all work. */
async function tryOut(state: HostState, address: PhoneAddress, isDoubtful = false): Promise<void> {
  const ntfy = openNtfy(state, address);
  try {
    await ntfy.requireHealthy();
    if (isDoubtful && (await ntfy.isReadableByAnyone())) throw refusal("guessable");
    await ntfy.held();
    await ntfy.requireAnswerable();
    const words = WORDS[ownerLanguage(state)];
    await ntfy.publish({ title: words.testTitle(machineName(state)), message: words.test });
  } finally {
    await ntfy.close();
  }
}

async function forget(state: HostState, phone: Phone | undefined): Promise<void> {
  await tellHost(state, "reload").finally(() => phone && state.credentials.delete(phone.id));
}

/** It takes the place of any earlier phone, and changes nothing unless the server works. */
export async function addPhone(
  state: HostState,
  { isDoubtful, ...address }: ReturnType<typeof readAddress>,
): Promise<Subscription & { replaced?: string }> {
  state.phone.read();
  await tryOut(state, address, isDoubtful);
  const phone = { id: `phone-${randomId(4)}`, server: address.server, addedAt: new Date().toISOString() };
  await state.credentials.add(phone.id, JSON.stringify(address));
  const earlier = await state.phone
    .update(async (stored) => {
      const { phone: before } = stored;
      if (before) await state.audit.append(events.phoneRemoved.of({ server: before.server }));
      await state.audit.append(events.phoneAdded.of({ server: phone.server }));
      stored.phone = phone;
      return before;
    })
    .catch(async (error: unknown) => {
      await state.credentials.delete(phone.id);
      throw error;
    });
  await forget(state, earlier);
  return { ...subscriptionOf(address), replaced: earlier?.server };
}

/** Resolves to the server. */
export async function testPhone(state: HostState): Promise<string> {
  const address = await storedAddress(state);
  await tryOut(state, address);
  return address.server;
}

export const phoneSubscription = async (state: HostState) => subscriptionOf(await storedAddress(state));

/** Resolves to undefined if there was none. It works while the audit log does not, and if the phone's file is damaged. */
export async function removePhone(state: HostState): Promise<{ server?: string } | undefined> {
  try {
    if (!state.phone.read().phone) return undefined;
  } catch (error) {
    if (!isDamaged(error)) throw error;
    await setFileAside(state, state.phone.path);
    return {};
  }
  const removed = await state.phone.update((stored) => {
    const { phone } = stored;
    delete stored.phone;
    return phone;
  });
  if (removed) await state.audit.tryAppend(events.phoneRemoved.of({ server: removed.server }));
  await forget(state, removed);
  return removed && { server: removed.server };
}
