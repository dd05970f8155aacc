// The Phone screen in real Chromium, with a real ntfy server.
import { decode } from "fast-png";
import jsQR from "jsqr";
import { expect, test } from "vitest";
import { openPage, pageFaults, pressByKeyboard } from "../../rig/browser.ts";
import { buttonOf, press, startNtfy } from "../../rig/ntfy.ts";
import { codeOf } from "../../rig/pair.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

/** What a camera reads from the screen. */
async function scan(code) {
  const { data, width, height, channels } = decode(await code.screenshot());
  const pixels = Uint8ClampedArray.from(
    { length: width * height * 4 },
    (_, at) => data[(at >> 2) * channels],
  );
  return jsQR(pixels, width, height, { inversionAttempts: "dontInvert" })?.data;
}

test("an owner sets up a phone by keyboard, answers on it, is told of a fault, and removes it", async (context) => {
  const [ntfy, { owner, url, view }, { link, connect }, page] = await Promise.all([
    startNtfy(context),
    startSatellite(),
    startInviter(),
    openPage(context, { locale: "zh-CN", colorScheme: "dark", viewport: { width: 360, height: 740 } }),
  ]);
  await owner.ok("join", link, "--workspace", scratch(), "--mode", "workspace");
  await page.goto(url);
  await pressByKeyboard(button(page, "手机"));
  await pressByKeyboard(button(page, "设置手机"));
  const dialog = page.getByRole("dialog");
  await dialog.getByText("包括这个服务器，都能替你回答").waitFor();
  await dialog.getByLabel("服务器").fill(`${ntfy.url}/alerts`);
  await page.keyboard.press("Enter");
  await dialog.getByText("这个主题可能被猜到").waitFor();
  expect(await pageFaults(page)).toEqual([]);
  await dialog.getByLabel("服务器").fill(ntfy.url);
  await page.keyboard.press("Enter");

  const code = page.getByRole("img", { name: "主题的二维码" });
  const scanned = await scan(code);
  const topic = new URL(scanned).pathname.slice(1);
  expect(scanned).toBe(`ntfy://127.0.0.1:${ntfy.port}/${topic}?secure=false`);
  await pressByKeyboard(page.getByRole("radio", { name: "iPhone" }), "Space");
  expect(await scan(code)).toBe(`${ntfy.url}/${topic}`);
  await page.getByText("请求也会发送到你的手机").waitFor();
  expect(await pageFaults(page)).toEqual([]);
  expect(JSON.stringify(await view())).not.toContain(topic);

  const phone = ntfy.phone(topic);
  await pressByKeyboard(button(page, "发送测试通知"));
  await page.getByText("已发送，请查看手机。").waitFor();
  expect(await phone.events()).toHaveLength(2);
  const call = (await connect()).call("Exec", { command: "echo away" });
  await press(buttonOf(await phone.question("echo away"), "允许一次"));
  expect(codeOf(await call)).toBe("ok");

  await page.reload();
  await button(page, "显示二维码").waitFor();
  expect(await page.content()).not.toContain(topic);
  await pressByKeyboard(button(page, "记录"));
  for (const row of ["已添加手机", /手机上允许/]) await page.getByText(row).waitFor();
  await ntfy.stop();
  await pressByKeyboard(button(page, "概览"));
  await page.getByText("无法连接。请检查地址").waitFor();
  await pressByKeyboard(button(page.getByRole("navigation"), "手机"));
  await page.getByText("无法联系到你的手机").waitFor();
  expect(await pageFaults(page)).toEqual([]);

  await pressByKeyboard(button(page, "移除"));
  await pressByKeyboard(button(dialog, "移除"));
  await page.getByText("还没有设置手机").waitFor();
  expect(await owner.json("notify", "list")).toEqual({ phones: [] });
});
