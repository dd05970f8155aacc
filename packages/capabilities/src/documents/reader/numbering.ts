// Word stores no list numbers, and a contract refers to its clauses by them.
import type { Element } from "./xml.ts";

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

function roman(count: number): string {
  const [sign, value] = ROMAN.find(([, each]) => each <= count) ?? [];
  return sign === undefined || value === undefined ? "" : sign + roman(count - value);
}

function chinese(count: number): string {
  const digits = Array.from(String(count), (digit, at) => [digit, String(count).length - 1 - at] as const);
  const spelled = digits.map(([digit, power]) =>
    digit === "0"
      ? "零"
      : "零一二三四五六七八九".charAt(Number(digit)) + (["", "十", "百", "千"][power] ?? ""),
  );
  return spelled.join("").replace(/零+$/, "").replace(/零+/, "零").replace(/^一十/, "十");
}

const letter = (count: number) => String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
const MAX_SPELLED = 3999;

function spelled(count: number, format = ""): string {
  if (format === "none") return "";
  if (!(count >= 1 && count <= MAX_SPELLED)) return String(count);
  if (/^(chinese|japanese|taiwanese)Counting/.test(format)) return chinese(count);
  if (format === "decimalZero") return String(count).padStart(2, "0");
  if (format === "decimalEnclosedCircle" || format === "decimalEnclosedCircleChinese")
    return count <= 20 ? String.fromCharCode(0x245f + count) : String(count);
  const text = format.endsWith("Roman")
    ? roman(count)
    : format.endsWith("Letter")
      ? letter(count)
      : String(count);
  return format.startsWith("upper") ? text.toUpperCase() : text;
}

const valueOf = (element: Element | undefined, name: string) => element?.at(name)?.get("val");
const having = (elements: Element[], name: string, value: string | undefined) =>
  elements.find((each) => each.get(name) === value);

export class Numbering {
  /** By list definition, the count at each level. */
  private readonly counts = new Map<Element, number[]>();
  /** The levels of lists whose own start has been used. */
  private readonly begun = new Set<Element>();

  constructor(private readonly definitions: Element) {}

  /** Counts a paragraph in, and gives what stands before it. */
  next(id: string | undefined, level: number): string | undefined {
    const list = having(this.definitions.each("num"), "numId", id);
    const definition = list && this.definitionOf(list);
    if (!list || !definition) return undefined;
    const overrideAt = (at: number) => having(list.each("lvlOverride"), "ilvl", String(at));
    const levelAt = (at: number) =>
      overrideAt(at)?.at("lvl") ?? having(definition.each("lvl"), "ilvl", String(at));
    const startAt = (at: number) =>
      Number(valueOf(overrideAt(at), "startOverride") ?? valueOf(levelAt(at), "start") ?? 0);

    const [counts, override] = [this.counts.get(definition) ?? [], overrideAt(level)];
    const restarts = override?.at("startOverride") !== undefined && !this.begun.has(override);
    if (override) this.begun.add(override);
    for (let at = 0; at < level; at++) counts[at] ??= startAt(at);
    const last = restarts ? undefined : counts[level];
    this.counts.set(definition, [...counts.slice(0, level), last === undefined ? startAt(level) : last + 1]);

    const own = levelAt(level);
    if (valueOf(own, "numFmt") === "bullet") return "-";
    return valueOf(own, "lvlText")?.replace(/%([1-9])/g, (_, place: string) => {
      const at = Number(place) - 1;
      return spelled(
        this.counts.get(definition)?.[at] ?? startAt(at),
        own?.at("isLgl") ? "decimal" : valueOf(levelAt(at), "numFmt"),
      );
    });
  }

  /** One may only name the style of another, which has the levels. */
  private definitionOf(list: Element): Element | undefined {
    const all = this.definitions.each("abstractNum");
    const named = having(all, "abstractNumId", valueOf(list, "abstractNumId"));
    const style = valueOf(named, "numStyleLink");
    return style === undefined ? named : all.find((each) => valueOf(each, "styleLink") === style);
  }
}
