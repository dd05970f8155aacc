// Figures and Markdown, as the pages write them.

export const count = (number) => number.toLocaleString("en-US");

/** In the largest unit that gives a round figure. `units` go from the largest to the one of size 1. */
function inUnits(value, units) {
  const [size, one, many = one] = units.find(([each]) => value >= each && value % each === 0) ?? units.at(-1);
  return `${count(value / size)} ${value === size ? one : many}`;
}

export const bytes = (value) =>
  inUnits(value, [
    [1024 ** 3, "GiB"],
    [1024 ** 2, "MiB"],
    [1024, "KiB"],
    [1, "byte", "bytes"],
  ]);

const duration = (ms) =>
  inUnits(ms, [
    [3_600_000, "hour", "hours"],
    [60_000, "minute", "minutes"],
    [1000, "s"],
    [1, "ms"],
  ]);

const BY_SUFFIX = {
  BYTES: bytes,
  WEIGHT: bytes,
  KIB: (kib) => bytes(kib * 1024),
  MIB: (mib) => (Number.isInteger(mib) ? bytes(mib * 1024 ** 2) : `${mib} MiB`),
  MS: duration,
  SECONDS: (seconds) => duration(seconds * 1000),
  PORT: String,
};

/** The value of the expression `code`. A number has the unit that the name of its constant ends in. */
export function formatValue(value, code) {
  if (typeof value === "string") return value;
  if (Array.isArray(value))
    return value
      .join(" ")
      .replace(/(.{1,110})(?: |$)/g, "$1\n")
      .trimEnd();
  if (!Number.isFinite(value)) throw new Error(`it is ${value}`);
  const suffix = code.match(/[A-Z]+\b/g)?.findLast((each) => each in BY_SUFFIX);
  return (BY_SUFFIX[suffix] ?? count)(value);
}

export const code = (text) => `\`${text}\``;

export const fenced = (language, text) => `\`\`\`${language}\n${text}\n\`\`\``;

/** A description from the program, which is plain text apart from what it puts in backquotes. */
export const plain = (text) =>
  text.replace(/`[^`]*`|[\\*<]|\$(?=\{)/g, (found) => (found.length > 1 ? found : `\\${found}`));

export const sentence = (text) => (text === "" ? "" : plain(text).replace(/\.?$/, "."));

export function table(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length === 0 ? "" : [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

export const paragraphs = (...parts) => parts.flat().filter(Boolean).join("\n\n");

/** A link to the heading `title` of the same page. */
export function linkTo(title) {
  const anchor = title.toLowerCase().replace(/[^\w -]/g, "");
  return `[${title}](#${anchor.replaceAll(" ", "-")})`;
}
