const STYLE = `
body { margin: 0; font: 15px system-ui, sans-serif; color: #1c1c1e; background: #e9e9ec; }
header { display: flex; gap: 8px; align-items: center; padding: 8px 12px; background: #fff; }
header p { flex: 1; min-width: 0; margin: 0; }
header bdi { display: block; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
button { font: inherit; padding: 6px 14px; border: 1px solid #767680; border-radius: 6px; background: #fff; }
#done { color: #fff; background: #1a56c4; border-color: #1a56c4; }
img { display: block; max-width: 100%; margin: 12px auto; user-select: none; }
textarea { position: fixed; top: 60px; width: 1px; height: 1px; opacity: 0; }`;

/** Text goes through a field that cannot be seen, so that input methods and pasting work. */
const SCRIPT = `
const [picture, keys, site, reason] = ["picture", "keys", "site", "reason"].map((id) => document.getElementById(id));
let sending = Promise.resolve(), waiting = 0;
const send = (message) => {
  waiting++;
  sending = sending.then(() => fetch("input", { method: "POST", body: JSON.stringify(message) })).catch(() => {}).then(() => waiting--);
};
const events = new EventSource("events");
const end = () => {
  events.close();
  document.body.textContent = "This view has ended. You can close the page.";
};
events.onerror = end;
events.addEventListener("picture", ({ data }) => {
  picture.src = "data:image/jpeg;base64," + data;
  send({ type: "seen" });
});
events.addEventListener("news", ({ data }) => {
  const news = JSON.parse(new TextDecoder().decode(Uint8Array.from(atob(data), (each) => each.charCodeAt(0))));
  if (news.dialog) return send({ type: "dialog", answer: news.dialog === "prompt" ? prompt(news.message) : confirm(news.message) ? "" : null });
  site.textContent = URL.canParse(news.url) ? new URL(news.url).origin : "";
  reason.textContent = "The agent says: " + news.reason;
});
for (const type of ["move", "down", "up"])
  picture.addEventListener("mouse" + type, (event) => {
    event.preventDefault();
    if (type === "down") keys.focus();
    if (event.button !== 0 || (type === "move" && waiting > 0)) return;
    const scale = picture.naturalWidth / picture.clientWidth;
    send({ type, x: event.offsetX * scale, y: event.offsetY * scale, clicks: Math.min(event.detail, 3) });
  });
picture.addEventListener("wheel", (event) => {
  event.preventDefault();
  send({ type: "wheel", x: event.deltaX, y: event.deltaY });
});
keys.addEventListener("keydown", (event) => {
  const isCommand = (event.ctrlKey && !event.altKey) || event.metaKey;
  const isNamed = /^(Enter|Tab|Backspace|Delete|Escape|Home|End|Page|Arrow)/.test(event.key);
  if (event.isComposing || !(isNamed || (isCommand && /^[az]$/.test(event.key)))) return;
  event.preventDefault();
  send({ type: "key", key: (isCommand ? "ControlOrMeta+" : "") + (event.shiftKey ? "Shift+" : "") + event.key });
});
const sendText = ({ isComposing }) => {
  if (isComposing || !keys.value) return;
  send({ type: "text", text: keys.value.slice(0, 10000) });
  keys.value = "";
};
keys.addEventListener("input", sendText);
keys.addEventListener("compositionend", sendText);
for (const type of ["back", "reload", "done"]) document.getElementById(type).onclick = () => send({ type });
keys.focus();`;

export const pageWith = (nonce: string) => `<!doctype html>
<html lang="en">
<title>The agent's browser · tool-host</title>
<style nonce="${nonce}">${STYLE}</style>
<header>
  <button id="back">Back</button>
  <button id="reload">Reload</button>
  <p><strong><bdi id="site"></bdi></strong><bdi id="reason"></bdi></p>
  <button id="done">Done, hand it back</button>
</header>
<main>
  <img id="picture" alt="The page on the other machine" draggable="false">
  <textarea id="keys" aria-label="Type into the page" autocomplete="off" autocapitalize="off" spellcheck="false"></textarea>
</main>
<script nonce="${nonce}">${SCRIPT}</script>`;
