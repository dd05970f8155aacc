import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { detect } from "./detect.ts";

const TEXTS = {
  gbk: ["中", "// 中文注释", "名称,数量\n苹果,3", "错误：找不到文件。请检查路径是否正确，然后再试一次。"],
  big5: ["中文", "名稱,數量\n蘋果,3", "錯誤：找不到檔案。請檢查路徑是否正確，然後再試一次。"],
  shift_jis: ["日本語", "テスト", "名前,数量\nりんご,3", "ファイルが見つかりません。"],
  "euc-jp": ["ファイルが見つかりません。"],
  "euc-kr": ["파일을 찾을 수 없습니다. 경로가 올바른지 확인하고 다시 시도하십시오."],
  "windows-1252": [
    "café",
    "don’t",
    "Größe",
    "20 °C",
    "AÇÃO",
    "Ärger",
    "“quoted” – 5 €",
    "« créée »",
    "l’été",
    "µm²",
  ],
  "windows-1250": ["Nie można odczytać pliku z dysku.", "Soubor se nepodařilo otevřít."],
  "windows-1254": ["Dosya bulunamadı, yolu doğrulayın."],
  "windows-1251": ["Файл не найден. Проверьте правильность пути и повторите попытку."],
};

test.for(Object.entries(TEXTS).flatMap(([name, texts]) => texts.map((text) => [name, text])))(
  "guesses %s for %j",
  async ([name, text]) => expect((await detect(iconv.encode(text, name))).encoding.name).toBe(name),
);

test("UTF-8 stays UTF-8 with a damaged byte, or where a sample ends inside a character", async () => {
  const text = Buffer.from("价格和数量");
  expect((await detect(Buffer.concat([text, Buffer.of(0xff)]))).encoding.name).toBe("utf-8");
  expect(await detect(text.subarray(0, 5), { partial: true })).toMatchObject({ guessed: false });
});

test.for(["00010203", "6162630064656667", "00000000", "1f8b0801020304"])("%s is binary", async (hex) =>
  expect(await detect(Buffer.from(hex, "hex"))).toBeUndefined(),
);
