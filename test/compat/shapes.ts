// Compares the shapes that the reference gives, such as `{id, files: [{path, bytes?}], ...}`, with real output.

/** The fields of a shape by path, such as `.files[].bytes`, and the objects that it spells out in full. */
function parseShape(shape: string) {
  const fields = new Map<string, { parent: string; isOptional: boolean }>();
  const complete = new Set<string>();
  const open: string[] = [];
  let last = "";
  for (const [token] of shape.matchAll(/\[?\{|\}|\.\.\.|\w+\??/g)) {
    const parent = open.at(-1);
    if (token.endsWith("{")) {
      open.push(token === "{" ? last : `${last}[]`);
      complete.add(open.at(-1));
    } else if (token === "}") open.pop();
    else if (token === "...") complete.delete(parent);
    else {
      last = `${parent}.${token.replace("?", "")}`;
      fields.set(last, { parent, isOptional: token.endsWith("?") });
    }
  }
  return { fields, complete };
}

const parentOf = (path: string) => path.slice(0, path.lastIndexOf("."));

/** `.a[].b` shows that `.a` was printed too. */
const withAncestors = (path: string): string[] =>
  path.includes(".") ? [path.replace(/(\[\])+$/, ""), ...withAncestors(parentOf(path))] : [];

/**
 * Where the shapes in a line of Markdown and the paths that were printed disagree. The first shape is the usual one, so
 * its fields must have been printed. A line with no shape claims nothing.
 */
export function shapeFaults(line: string, printed: string[]): string[] {
  const shapes = [...line.matchAll(/`(\{.*?\})`/g)].map(([, shape]) => parseShape(shape));
  const fields = [...new Set(printed.flatMap(withAncestors))];
  const parents = new Set(fields.map(parentOf));
  const missing = [...(shapes[0]?.fields ?? [])].filter(
    ([path, { parent, isOptional }]) => !isOptional && parents.has(parent) && !fields.includes(path),
  );
  const unlisted = fields.filter(
    (path) => shapes[0]?.complete.has(parentOf(path)) && !shapes.some((shape) => shape.fields.has(path)),
  );
  return [
    ...missing.map(([path]) => `${path} is not printed`),
    ...unlisted.map((path) => `${path} is not in the reference`),
  ];
}
