/** The same for names that a reader cannot tell apart, such as a screenshot's with its narrow space. */
export function looksOf(name: string): string {
  if (/^[!-~]*$/.test(name)) return name;
  return name
    .replace(/[\p{Default_Ignorable_Code_Point}\p{Cf}]/gu, "")
    .normalize("NFKC")
    .replace(/[\p{Z}\u0085\u2800]/gu, " ")
    .replace(/[‘’ʼ′]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\p{Pd}−]/gu, "-")
    .trim();
}
