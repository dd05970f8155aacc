import { clipped, counted, type Located } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import { detect, OpenFile } from "@tool-host/system";
import type { Position } from "vscode-languageserver-protocol";

const MAX_SOURCE_MIB = 4;
const MAX_QUOTED_CHARS = 200;

/** A place in a file as callers count: from 1, and in Unicode characters. */
export interface Point {
  line: number;
  character: number;
}

/** A file's text. The protocol counts from 0 and in UTF-16 units, and this converts both ways. */
export class Source {
  private readonly lines: string[];

  private constructor(
    readonly path: Located,
    readonly text: string,
  ) {
    this.lines = text.split(/\r\n|\n|\r/);
  }

  static async read(path: Located): Promise<Source> {
    const file = OpenFile.at(path);
    try {
      if (file.stats.size > MAX_SOURCE_MIB * 1024 * 1024) {
        throw new ToolHostError(
          "LimitExceeded",
          `${visible(path.shown)} is larger than the ${MAX_SOURCE_MIB} MiB that a language server is given. Use GrepFiles.`,
        );
      }
      const bytes = await file.read(0, file.stats.size);
      const form = await detect(bytes);
      if (!form)
        throw new ToolHostError("EncodingError", `${visible(path.shown)} is not text. Name a source file.`);
      return new Source(path, form.encoding.decode(bytes.subarray(form.bom.length)));
    } finally {
      file.close();
    }
  }

  static readIfAble(path: Located): Promise<Source | undefined> {
    return Source.read(path).catch(() => undefined);
  }

  lineAt({ line }: Position): string {
    return this.lines[line] ?? "";
  }

  /** Says what is at `point`, so that a caller who miscounted can tell. */
  describe(point: Point): string {
    const position = this.toPosition(point);
    const [line, at] = [this.lineAt(position), position.character];
    const where = `line ${point.line}, character ${point.character}`;
    for (const { 0: word, index } of line.matchAll(/[\p{ID_Continue}$]+/gu)) {
      if (index <= at && at < index + word.length)
        return `The word at ${where} is \`${visible(clipped(word, MAX_QUOTED_CHARS))}\`.`;
    }
    return `There is no word at ${where}. The line is \`${visible(clipped(line, MAX_QUOTED_CHARS))}\`.`;
  }

  toPoint(position: Position): Point {
    const before = this.lineAt(position).slice(0, position.character);
    return { line: position.line + 1, character: Array.from(before).length + 1 };
  }

  toPosition({ line, character }: Point): Position {
    const text = this.lines[line - 1];
    if (text === undefined) {
      const count = this.lines.length - (this.lines.at(-1) === "" ? 1 : 0);
      throw new ToolHostError(
        "InvalidInput",
        `There is no line ${line}: ${visible(this.path.shown)} has ${counted(count, "line")}. Read it again.`,
      );
    }
    const characters = Array.from(text);
    if (character > characters.length + 1) {
      throw new ToolHostError(
        "InvalidInput",
        `Line ${line} of ${visible(this.path.shown)} has only ${counted(characters.length, "character")}. Read it again.`,
      );
    }
    return { line: line - 1, character: characters.slice(0, character - 1).join("").length };
  }
}
