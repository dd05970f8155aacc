import { randomBytes } from "node:crypto";
import { crc32 } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import { onBothTargets } from "../../rig/targets.ts";

/** 96×64 pixels of red, made with heif-enc. sharp cannot write this format. */
const HEIC = Buffer.from(
  "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAUJtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAAA5waXRtAAAAAAABAAAAImlsb2MAAAAAREAAAQABAAAAAAFmAAEAAAAAAAAAHAAAACNpaW5mAAAAAAABAAAAFWluZmUCAAAAAAEAAGh2YzEAAAAAwmlwcnAAAACkaXBjbwAAAHhodmNDAQNwAAAAAAAAAAAAHvAA/P34+AAADwMgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQCEAAQArQgEBA3AAAAMAkAAAAwAAAwAeoDCBBZbqSSmubgQEDAgAAAMACAAAAwAIQCIAAQAHRAHBcrAiQAAAABRpc3BlAAAAAAAAAGAAAABAAAAAEHBpeGkAAAAAAwgICAAAABZpcG1hAAAAAAAAAAEAAQOBAoMAAAAkbWRhdAAAABgoAa8ZgPd8hTf/+KGH/mta/6/BXitCs8A=",
  "base64",
);

const plain = (width: number, height: number, background = "white") =>
  sharp({ create: { width, height, channels: 3, background } });

/** White, with a red square in one corner. */
async function marked(width: number, height: number, gravity: string) {
  const input = await plain(40, 40, "red").png().toBuffer();
  return plain(width, height).composite([{ input, gravity }]);
}

async function seen({ images: [{ data, mimeType }] }) {
  const image = sharp(Buffer.from(data, "base64"));
  const { width, height, format, orientation } = await image.metadata();
  expect([mimeType, orientation, data.length < 5 * 2 ** 20]).toEqual([`image/${format}`, undefined, true]);
  const pixels = await image.removeAlpha().raw().toBuffer();
  const isRed = (x: number, y: number) => pixels[3 * (y * width + x)] - pixels[3 * (y * width + x) + 1] > 150;
  return { width, height, isRed };
}

/** A PNG whose header claims another size. */
function claiming(png: Buffer, width: number, height: number) {
  const bytes = Buffer.from(png);
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  bytes.writeUInt32BE(crc32(bytes.subarray(12, 29)), 29);
  return bytes;
}

onBothTargets((open) => {
  test("a small upright image comes untouched", async () => {
    const files = {};
    for (const format of ["png", "jpeg", "gif", "webp"])
      files[format] = await plain(300, 200).toFormat(format).toBuffer();
    files.tagged = await plain(300, 200).withMetadata({ orientation: 1 }).png().toBuffer();
    const { call } = await open({ files, forModel: true });
    for (const [path, bytes] of Object.entries(files)) {
      const { images, data } = await call("ReadFile", { path });
      expect([images[0].data, data.width, data.height, data.shown]).toEqual([
        bytes.toString("base64"),
        300,
        200,
        undefined,
      ]);
    }
  });

  test("a tall screenshot is scaled, and can be read in parts at full size", async () => {
    const { call } = await open({
      files: { a: await (await marked(1280, 12_000, "southwest")).png().toBuffer() },
    });
    const whole = await call("ReadFile", { path: "a" });
    expect(await seen(whole)).toMatchObject({ width: 213, height: 2000 });
    expect(whole.text).toMatch(/1280×12000.*scaled down to 213×2000.*`part`, from 1 to 8/s);
    const last = await call("ReadFile", { path: "a", part: whole.data.parts });
    const { width, height, isRed } = await seen(last);
    expect([width, last.data.shown.region.top + height, isRed(20, height - 20)]).toEqual([
      1280,
      12_000,
      true,
    ]);
    expect((await call("ReadFile", { path: "a", part: 9 })).error.code).toBe("InvalidInput");
  });

  test("a large photo is scaled, and any image is turned upright", async () => {
    const noise = sharp(randomBytes(3 * 3000 * 2000), { raw: { width: 3000, height: 2000, channels: 3 } });
    const files = { photo: await noise.withMetadata({ orientation: 6 }).jpeg({ quality: 97 }).toBuffer() };
    const formats = ["jpeg", "png", "webp"];
    for (const format of formats)
      files[format] = await (
        await marked(300, 200, "northwest")
      )
        .withMetadata({ orientation: 6 })
        .toFormat(format)
        .toBuffer();
    expect(files.photo.length).toBeGreaterThan(6e6);
    const { call } = await open({ files });
    const photo = await call("ReadFile", { path: "photo" });
    expect(await seen(photo)).toMatchObject({ width: 1333, height: 2000 });
    expect(photo.text).toMatch(/turned upright.*scaled down/s);
    for (const path of formats) {
      const { width, height, isRed } = await seen(await call("ReadFile", { path }));
      expect([width, height, isRed(180, 20), isRed(20, 20)]).toEqual([200, 300, true, false]);
    }
  });

  test("HEIC and AVIF are converted", async () => {
    const { call } = await open({
      files: { heic: HEIC, avif: await plain(96, 64, "red").avif().toBuffer() },
    });
    for (const path of ["heic", "avif"]) {
      const result = await call("ReadFile", { path });
      const { width, height, isRed } = await seen(result);
      expect([width, height, isRed(9, 9)]).toEqual([96, 64, true]);
      expect(result.text).toContain("converted to image/jpeg");
    }
  });

  test("a model is sent no damaged image, and no bomb is decoded", async () => {
    const noise = () => sharp(randomBytes(3e4), { raw: { width: 100, height: 100, channels: 3 } });
    const [png, jpeg] = [await noise().png().toBuffer(), await noise().jpeg().toBuffer()];
    const damaged = {
      "cut.png": png.subarray(0, 9000),
      "cut.jpg": jpeg.subarray(0, 3000),
      "cut.heic": HEIC.subarray(0, 100),
      "drawing.avif": '<!--ftypavif--><svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
      "holed.png": Buffer.from(png).fill(0, 5000, 6000),
    };
    const bombs = { large: claiming(png, 30_000, 30_000), wide: claiming(png, 1e6, 100) };
    const { call } = await open({ files: { ...damaged, ...bombs }, forModel: true });
    for (const path of Object.keys(damaged))
      expect((await call("ReadFile", { path })).error?.message).toContain(`${path} is a damaged image`);
    for (const path of Object.keys(bombs))
      expect((await call("ReadFile", { path })).error.message).toContain("the limit for its kind");
  });
});
