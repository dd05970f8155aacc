// XML by local names, since each producer picks its own prefixes. The parser reads no DTD, so it expands and fetches nothing.
import { decodeXML } from "entities/decode";
import { Parser } from "saxen";
import { damaged } from "./faults.ts";

export type Attributes = Record<string, string | undefined>;

export interface XmlListener {
  /** `raw` gives the attributes by their full names, with entities as they are. */
  open(name: string, raw: () => Attributes): void;
  close(name: string): void;
  text(text: string): void;
}

const localName = (name: string) => (name.length < 3 ? name : name.slice(name.indexOf(":") + 1));
const decoded = (text: string) => (text.includes("&") ? decodeXML(text) : text);

export function scanXml(xml: string, listener: XmlListener): void {
  const parser = new Parser();
  parser.on("openTag", (name, attributes) => listener.open(localName(name), () => attributes() || {}));
  parser.on("closeTag", (name) => listener.close(localName(name)));
  parser.on("text", (text) => listener.text(decoded(text)));
  parser.on("cdata", (text) => listener.text(text));
  parser.on("error", (error) => {
    throw damaged(error.message.slice(0, 100));
  });
  parser.parse(xml.includes("\r") ? xml.replace(/\r\n?/g, "\n") : xml);
}

export class Element {
  readonly children: Element[] = [];
  /** Its own, without that of its children. */
  text = "";

  constructor(
    readonly name: string,
    private readonly attributes: Attributes = {},
  ) {}

  /** By its local name. `:id` is the one with a prefix, where there are both. */
  get(name: string): string | undefined {
    const suffix = name.startsWith(":") ? name : `:${name}`;
    const key = Object.hasOwn(this.attributes, name)
      ? name
      : Object.keys(this.attributes).find((each) => each.endsWith(suffix));
    return key === undefined ? undefined : decoded(this.attributes[key] ?? "");
  }

  /** The first at the end of this path of names. */
  at(name: string, ...below: string[]): Element | undefined {
    const [child, [next, ...rest]] = [this.children.find((each) => each.name === name), below];
    return next === undefined ? child : child?.at(next, ...rest);
  }

  each(name: string): Element[] {
    return this.children.filter((each) => each.name === name);
  }

  /** At any depth, but not inside each other. Of content that is given in two ways, only the first is looked at. */
  all(name: string): Element[] {
    return this.children.flatMap((each) =>
      each.name === name ? [each] : each.name === "Fallback" ? [] : each.all(name),
    );
  }
}

export function parseXml(xml: string): Element {
  const open = [new Element("")];
  scanXml(xml, {
    open(name, raw) {
      const element = new Element(name, raw());
      open.at(-1)?.children.push(element);
      open.push(element);
    },
    close: () => open.pop(),
    text(text) {
      const element = open.at(-1);
      if (element) element.text += text;
    },
  });
  return open[0]?.children[0] ?? new Element("");
}

export const isOn = (value: string | undefined) => value === "1" || value === "true" || value === "on";
