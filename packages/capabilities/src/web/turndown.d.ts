// What is used of it. Its published types would declare the DOM for all the sources.
declare module "turndown" {
  export interface Element {
    nodeName: string;
    textContent: string | null;
    parentNode: Element | null;
    childNodes: ArrayLike<Element>;
    children: ArrayLike<Element>;
    getAttribute(name: string): string | null;
    querySelector(selector: string): Element | null | undefined;
  }

  export default class Turndown {
    constructor(options: Record<string, string>);
    escape: (text: string) => string;
    addRule(
      name: string,
      rule: {
        filter: (element: Element) => boolean;
        replacement: (content: string, element: Element) => string;
      },
    ): void;
    turndown(html: string): string;
  }
}
