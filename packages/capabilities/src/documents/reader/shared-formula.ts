import { fromCol, isRange, toCol, tokenize } from "@borgar/fx";

type Piece = string | ((columns: number, rows: number) => string);

/** A column or a row, which a dollar sign fixes. */
const COORDINATE = /(\$?[a-z]+|\$?\d+)/i;

function pieceOf(text: string): Piece {
  if (/^\d/.test(text)) return (_, rows) => String(Number(text) + rows);
  const column = /^[a-z]/i.test(text) ? fromCol(text) : undefined;
  return column === undefined ? text : (columns) => toCol(column + columns);
}

/** A formula that was filled down or across is stored once, with its first cell. This gives it for any other. */
export function sharedFormula(
  text: string,
  column: number,
  row: number,
): (column: number, row: number) => string {
  const pieces = tokenize(`=${text}`, { mergeRefs: false }).flatMap((token) =>
    isRange(token) ? token.value.split(COORDINATE).filter(Boolean).map(pieceOf) : token.value,
  );
  return (otherColumn, otherRow) => {
    let formula = "";
    for (const piece of pieces)
      formula += typeof piece === "string" ? piece : piece(otherColumn - column, otherRow - row);
    return formula;
  };
}
