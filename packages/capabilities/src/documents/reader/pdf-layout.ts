// A PDF has only characters at places. This makes lines of them that say what a reader of the page would see.
import { shifted } from "./markdown.ts";

/** In points, with the origin at the bottom left. */
export interface Box {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

/** Its box is as high as its font, whatever the letter. */
export interface Glyph extends Box {
  text: string;
}

/** Fonts often name a radical in place of the character that looks the same. Unicode's normal forms undo that only for some. */
const RADICALS = new Map(
  "⺠民 ⻁虎 ⻄西 ⻅见 ⻆角 ⻉贝 ⻋车 ⻑長 ⻓长 ⻔门 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 ⻡首 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯 ⻮齿 ⻯竜 ⻰龙 ⻲亀 ⻳龟 ⺒巳 ⺓幺 ⺝月 ⺧牛 ⺩王 ⺬示 ⺮竹 ⺶羊 ⺽臼 ⻊足 ⻗雨"
    .split(" ")
    .map((pair) => [pair.charAt(0), pair.charAt(1)]),
);

const asTyped = (text: string) =>
  text.replace(/[\u2e80-\u2fdf\ufb00-\ufb06]/g, (each) => RADICALS.get(each) ?? each.normalize("NFKC"));

// Each is a share of a glyph's height.
const COLUMN_GAP = 1.2;
const [LOWEST_STRIKE, HIGHEST_STRIKE] = [0.3, 0.65];
const [SMALLER, RAISED] = [0.85, 0.2];
/** A shorter line is a heading or a label, and not one that wraps. */
const SHORTEST_WRAPPED = 12;

const heightOf = ({ top, bottom }: Box) => top - bottom;
const isBlank = ({ text }: Glyph) => text.trim() === "";

/** A rule strikes text out if it runs through the middle of it and hardly beyond, as a chart's grid would. */
function struckBy(rules: Box[], glyphs: Glyph[]): Set<Glyph> {
  return new Set(
    rules.flatMap((rule) => {
      const y = (rule.top + rule.bottom) / 2;
      const crossed = glyphs.filter((glyph) => {
        const [x, share] = [(glyph.left + glyph.right) / 2, (y - glyph.bottom) / heightOf(glyph)];
        return x > rule.left && x < rule.right && share > LOWEST_STRIKE && share < HIGHEST_STRIKE;
      });
      const width = crossed.reduce((sum, { left, right }) => sum + right - left, 0);
      return width > 0.6 * (rule.right - rule.left) ? crossed : [];
    }),
  );
}

interface Line extends Box {
  spans: { text: string; isStruck: boolean; isRaised: boolean }[];
  hasColumns: boolean;
}

function linesOf(glyphs: Glyph[], struck: Set<Glyph>): Line[] {
  const lines: Line[] = [];
  let [last, normal, between]: [Glyph | undefined, Glyph | undefined, string] = [undefined, undefined, ""];
  for (const glyph of glyphs) {
    if (isBlank(glyph)) {
      between += glyph.text;
      continue;
    }
    // PDFium also breaks a line where the baseline moves, as after a footnote's mark.
    const isBeside =
      last &&
      glyph.left >= last.left &&
      glyph.bottom < last.top - heightOf(last) / 2 + heightOf(glyph) / 4 &&
      glyph.top > (last.top + last.bottom) / 2;
    let line = lines.at(-1);
    if (!line || !last || (between.includes("\n") && !isBeside)) {
      lines.push((line = { ...glyph, spans: [], hasColumns: false }));
      [between, normal] = ["", undefined];
    } else if (isBeside && glyph.left - last.right > COLUMN_GAP * heightOf(glyph))
      [between, line.hasColumns] = ["\t", true];
    else between = /[^\r\n]/.test(between) ? " " : "";

    const isRaised =
      normal !== undefined &&
      between === "" &&
      heightOf(glyph) < SMALLER * heightOf(normal) &&
      glyph.bottom - normal.bottom > RAISED * heightOf(normal);
    const [span, isStruck] = [line.spans.at(-1), struck.has(glyph)];
    if (span?.isStruck === isStruck && span.isRaised === isRaised) span.text += between + glyph.text;
    else
      line.spans.push(
        { text: between, isStruck: false, isRaised: false },
        { text: glyph.text, isStruck, isRaised },
      );
    line.right = Math.max(line.right, glyph.right);
    [last, between] = [glyph, ""];
    if (!isRaised) normal = glyph;
  }
  return lines;
}

const textOf = ({ spans }: Line) =>
  spans
    .map(({ text, isStruck, isRaised }) =>
      isStruck ? `[struck out: ${text}]` : isRaised ? shifted(text, "^") : text,
    )
    .join("");

/** `rules` are the page's thin level lines. A line that only wraps is joined to the next, so that a search finds a name that it cuts. */
export function layOut(glyphs: Glyph[], rules: Box[]): string {
  const lines = linesOf(
    glyphs,
    struckBy(
      rules,
      glyphs.filter((each) => !isBlank(each)),
    ),
  );
  const widthOf = ({ left, right }: Box) => right - left;
  const widest = lines.reduce((most, line) => (line.hasColumns ? most : Math.max(most, widthOf(line))), 0);
  const texts = lines.map((line) => asTyped(textOf(line)));
  const pieces = lines.map((line, at) => {
    const [next, text = "", nextText = ""] = [lines[at + 1], texts[at], texts[at + 1]];
    const isFull =
      !line.hasColumns && widthOf(line) > Math.max(0.85 * widest, SHORTEST_WRAPPED * heightOf(line));
    const goesOn =
      next &&
      !next.hasColumns &&
      next.left < line.left + heightOf(line) &&
      Math.abs(line.bottom - next.top) < heightOf(line);
    if (!isFull || !goesOn || !/[\p{L},，、]$/u.test(text) || !/^\p{L}/u.test(nextText)) return `${text}\n`;
    return /[\u3000-\u9fff\uff00-\uffef]/.test(text.slice(-1) + nextText.charAt(0)) ? text : `${text} `;
  });
  return pieces.join("");
}
