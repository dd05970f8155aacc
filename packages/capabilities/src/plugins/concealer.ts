/** Hiding a shorter value would garble the text, and protect nothing. */
const SHORTEST = 4;

/** Gives a function that puts each setting's name in place of its value, as it is spelled in text, JSON or a URL. */
export function concealer(settings: Record<string, string>): (text: string) => string {
  const spellings = Object.entries(settings)
    .filter(([, value]) => value.length >= SHORTEST)
    .flatMap(([key, value]) => {
      const inForm = new URLSearchParams({ v: value }).toString().slice(2);
      const inUrl = encodeURIComponent(Buffer.from(value).toString());
      return [value, JSON.stringify(value).slice(1, -1), inUrl, inForm].map((spelling) => ({
        key,
        spelling,
      }));
    })
    .sort((a, b) => b.spelling.length - a.spelling.length);
  return (text) =>
    spellings.reduce((hidden, { key, spelling }) => hidden.replaceAll(spelling, `[setting ${key}]`), text);
}
