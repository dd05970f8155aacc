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

export type Place = { path: string; text: string } & Point & Partial<Named>;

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

  /** What a server said about `source`, without the texts that it took from those of `files` that may not be read. */
  async censor(
    answers: string[],
    source: Source,
    files: Iterable<string>,
    declared: Found[] = [],
  ): Promise<string[]> {
    const paths = declared.flatMap(({ uri }) => this.shownFile(uri) ?? []);
    const others = await Promise.all(paths.map((path) => Source.read(path).catch(() => [])));
    const hidden = () => [...files].filter((path) => !this.context.mayRead(path));
    return withoutHiddenTexts(answers, [source, ...others.flat()], this.root, hidden);
  }

  /** What is hidden is dropped before counting, so that the total does not tell of it. */
  async list(found: Found[]): Promise<{ places: Place[]; total: number }> {
    const pace = pacer(this.context.signal);
    const shown = new Map<string, Found & { path: Located }>();
    for (const each of found) {
      await pace();
      const [path, { line, character }] = [this.shownFile(each.uri), each.position];
      if (path) shown.set([path.real, line, character, each.symbol?.name].join(), { ...each, path });
    }
    const places: Place[] = [];
    let source: Source | undefined;
    for (const { path, position, symbol } of [...shown.values()].slice(0, MAX_RESULTS)) {
      await pace();
      if (source?.path.real !== path.real) source = await Source.read(path).catch(() => undefined);
      const point = source?.toPoint(position) ?? {
        line: position.line + 1,
        character: position.character + 1,
      };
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

export function describePlace({ path, line, character, text, kind, name, container }: Place): string {
  const what = name === undefined ? text : `${kind} ${name}${container ? ` in ${container}` : ""}`;
  return `${visible(path)}:${line}:${character}: ${what}`;
}

/** Python's servers put values in single quotes and types in double ones. The others do the reverse. */
const [IN_PYTHON, ELSEWHERE] = [/'((?:\\.|[^'\\\n])*)'/g, /"((?:\\.|[^"\\\n])*)"/g];
/** A shorter text is no secret, and is in every file. */
const MIN_CHARS = 6;
/** Servers cut long values short, and escape characters in their own way, so the plain beginning is looked for. */
const BEGINNING = /^[^\\…]*?(?=\\|…|\.\.\.$|$)/;

/**
 * A server takes a constant's value for its type, and quotes it wherever the constant is used. Gives `answers` about
 * `asked` without the values that are in a `hidden` file, and in neither `asked` nor the `others` that may be read.
 */
async function withoutHiddenTexts(
  answers: string[],
  [asked, ...others]: [Source, ...Source[]],
  root: string,
  hidden: () => string[],
): Promise<string[]> {
  const quoted = languageId(asked.path.real) === "python" ? IN_PYTHON : ELSEWHERE;
  const beginningOf = (value: string) => BEGINNING.exec(value)?.[0] ?? "";
  const values = answers.flatMap((answer) =>
    [...answer.matchAll(quoted)].map(([, value = ""]) => beginningOf(value)),
  );
  const foreign = [...new Set(values)].filter(
    (value) => value.length >= MIN_CHARS && ![asked, ...others].some(({ text }) => text.includes(value)),
  );
  const secret = new Set<string>();
  for (const path of foreign.length > 0 ? hidden() : []) {
    const source = await Source.read(locateEntry(root, path)).catch(() => undefined);
    for (const value of foreign) if (source?.text.includes(value)) secret.add(value);
  }
  return answers.map((answer) =>
    answer.replace(quoted, (whole, value: string) =>
      secret.has(beginningOf(value)) ? `${whole[0]}[hidden]${whole[0]}` : whole,
    ),
  );
}
