import { common } from "./words.ts";

const LINE_LOOKS = new Map([
  ["+", "added"],
  ["-", "removed"],
  ["@", "gap"],
  ["\\", "gap"],
]);

export function DiffLines({ diff }: { diff: string }) {
  const marks: Record<string, string> = { "@": "⋯", "\\": common.noLastEnding };
  return (
    <pre class="diff">
      {diff.split("\n").map((line) => (
        <span class={LINE_LOOKS.get(line.charAt(0))}>
          {marks[line] ?? `${line.charAt(0).replace("-", "−")} ${line.slice(1)}`}
        </span>
      ))}
    </pre>
  );
}
