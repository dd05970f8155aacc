import { shifted } from "./markdown.ts";
import { type Attributes, isOn, type XmlListener } from "./xml.ts";

/** What XML cannot hold is written as `_x000D_`. */
export const unescaped = (text: string) =>
  text.includes("_x")
    ? text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    : text;

/** Gathers a cell's text, whose runs may each have a look of their own. It leaves out `rPh`, which is how to pronounce it. */
export class RichText implements XmlListener {
  private whole = "";
  private run: string | undefined;
  private shift: string | undefined;
  private isStruck = false;
  private isPhonetic = false;

  open(name: string, raw: () => Attributes): void {
    if (name === "t") this.run = this.isPhonetic ? undefined : "";
    else if (name === "rPh") this.isPhonetic = true;
    else if (name === "vertAlign") this.shift = raw().val;
    else if (name === "strike") this.isStruck = isOn(raw().val ?? "1");
  }

  text(text: string): void {
    if (this.run !== undefined) this.run += text;
  }

  close(name: string): void {
    const { run, shift, isStruck } = this;
    if (name === "rPh") this.isPhonetic = false;
    if (name !== "t" || run === undefined) return;
    const text =
      shift === "superscript" ? shifted(run, "^") : shift === "subscript" ? shifted(run, "_") : run;
    this.whole += isStruck && text !== "" ? `[struck out: ${text}]` : text;
    [this.run, this.shift, this.isStruck] = [undefined, undefined, false];
  }

  take(): string {
    const text = unescaped(this.whole);
    this.whole = "";
    return text;
  }
}
