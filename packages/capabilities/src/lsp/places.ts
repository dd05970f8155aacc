import { fileURLToPath } from "node:url";
import { type CallContext, clipped, isWithin, locate, type Located, locateEntry } from "@tool-host/core";
import { orUndefined, visible } from "@tool-host/protocol";
import { pacer } from "@tool-host/system";
import type { Position } from "vscode-languageserver-protocol";
import { languageId } from "./languages.ts";
import { type Point, Source } from "./source.ts";

export const MAX_RESULTS = 200;
const MAX_LINE_CHARS = 200;

/** Where toolchains keep standard libraries and installed packages. */
const LIBRARY =
  /\/(node_modules|typeshed[\w-]*|(site|dist)-packages|lib\/python[\d.]+|rustlib|\.cargo\/registry|pkg\/mod|(go[\d.-]*|libexec)\/src)\/|^\/(usr|opt|Library|Applications)\/(.*\/)?include\//;

export const isLibraryPath = (real: string) => LIBRARY.test(real.replaceAll("\\", "/"));

/** Python's servers put values in single quotes and types in double ones. The others do the reverse. */
const [IN_PYTHON, ELSEWHERE] = [/'((?:\\.|[^'\\\n])*)'/g, /"((?:\\.|[^"\\\n])*)"/g];
/** A shorter text is no secret, and is in every file. */
const MIN_CHARS = 6;
/** Servers cut long values short, and escape characters in their own way, so the plain beginning is looked for. */
const beginningOf = (value: string) => /^[^\\…]*?(?=\\|…|\.\.\.$|$)/.exec(value)?.[0] ?? "";

export interface Named {
  name: string;
  kind: string;
  container?: string;
}

/** Something that a server found, as it names it. */
export interface Found {
  uri: string;
  position: Position;
  symbol?: Named;
}

type ShownPlace = { path: string; text: string } & Point & Partial<Named>;

/** Turns what a server found into what this call may show. */
export class Places {
  private readonly files = new Map<string, Located | undefined>();

  constructor(
    private readonly root: string,
    private readonly context: CallContext,
    /** The file of the call, which has been judged already. */
    private readonly asked: Located,
  ) {}

  mayShow(uri: string): boolean {
    return this.shownFile(uri) !== undefined;
  }

  /** Whether it lies in a library outside the workspace, whose signatures are no secret unless a rule denies it. */
  isLibrary(uri: string): boolean {
    const path = this.locate(uri);
    if (!path || [path.real, path.spelled].some((name) => this.context.isDenied(name))) return false;
    return !isWithin(this.root, path.real) && isLibraryPath(path.real);
  }

  /**
   * A server takes a constant's value for its type, and quotes it wherever the constant is used. Gives its `answers`
   * about `asked` without the values that are in those of `files` that may not be read, unless they are also in `asked`
   * or in a shown file of `declared`.
   */
  async censor(answers: string[], asked: Source, files: Iterable<string>, declared: Found[] = []) {
    const paths = declared.flatMap(({ uri }) => this.shownFile(uri) ?? []);
    const shown = [asked, ...(await Promise.all(paths.map((path) => Source.readIfAble(path))))];
    const quoted = languageId(asked.path.real) === "python" ? IN_PYTHON : ELSEWHERE;
    const values = answers.flatMap((answer) =>
      [...answer.matchAll(quoted)].map(([, value = ""]) => beginningOf(value)),
    );
    const foreign = [...new Set(values)].filter(
      (value) => value.length >= MIN_CHARS && !shown.some((source) => source?.text.includes(value)),
    );
    const hidden = foreign.length > 0 ? [...files].filter((path) => !this.context.mayRead(path)) : [];
    const secret = new Set<string>();
    for (const path of hidden) {
      const source = await Source.readIfAble(locateEntry(this.root, path));
      for (const value of foreign) if (source?.text.includes(value)) secret.add(value);
    }
    return answers.map((answer) =>
      answer.replace(quoted, (whole, value: string) =>
        secret.has(beginningOf(value)) ? `${whole[0]}[hidden]${whole[0]}` : whole,
      ),
    );
  }

  /** What is hidden is dropped before counting, so that the total does not tell of it. */
  async list(found: Found[], offset: number) {
    const pace = pacer(this.context.signal);
    const shown = new Map<string, Found & { path: Located }>();
    for (const each of found) {
      await pace();
      const [path, { line, character }] = [this.shownFile(each.uri), each.position];
      if (path) shown.set([path.real, line, character, each.symbol?.name].join(), { ...each, path });
    }
    const places: ShownPlace[] = [];
    let source: Source | undefined;
    for (const { path, position, symbol } of [...shown.values()].slice(offset, offset + MAX_RESULTS)) {
      await pace();
      if (source?.path.real !== path.real) source = await Source.readIfAble(path);
      const { line, character } = position;
      const point = source?.toPoint(position) ?? { line: line + 1, character: character + 1 };
      const text = clipped(source?.lineAt(position).trim() ?? "", MAX_LINE_CHARS);
      places.push({ path: path.shown, ...point, ...symbol, text });
    }
    return { places, total: shown.size };
  }

  private shownFile(uri: string): Located | undefined {
    if (!this.files.has(uri)) {
      const path = this.locate(uri);
      const mayRead = (name: string) => name === this.asked.real || this.context.mayRead(name);
      this.files.set(uri, path && mayRead(path.real) && mayRead(path.spelled) ? path : undefined);
    }
    return this.files.get(uri);
  }

  /** Undefined for what is not a file of this machine, which policy could not judge. */
  private locate(uri: string): Located | undefined {
    return orUndefined(() => locate(this.root, fileURLToPath(uri)));
  }
}

export function describePlace({ path, line, character, text, kind, name, container }: ShownPlace): string {
  const what = name === undefined ? text : `${kind} ${name}${container ? ` in ${container}` : ""}`;
  return `${visible(path)}:${line}:${character}: ${what}`;
}
