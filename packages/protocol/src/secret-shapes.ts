// How a secret is told from other text, where nothing says which is which. Every pattern here runs in linear time.

/** Broad, for a whole variable or field, where hiding too much costs nothing. */
export const SECRET_NAME =
  /key|token|secret|passw|passphrase|auth(?!ors?(\b|_))|credential|cookie|(\b|_)(pat|pass|pwd?|dsn|sig|signature)(\b|_)/i;
export const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{0,256}:)[^\s/]+(?=@)/g;

const SECRET_WORD =
  /^(?:.*(?:token|secret|password|passwd|passphrase)|(?:api|access|secret|private|auth|master|license)?key|(?:db|ssh|store|key)?pass|o?auth|authorization|credentials?|cookie|pat|pwd?|dsn|sig|signature)\d*$/;
/** With one of these, a name is for a switch, a program, or the place of a secret. */
const OTHER_WORD =
  /^(?:no|use|with|skip|ask|askpass|file|path|dir|cmd|command|exec|helper|hook|program|script|sock|stdin|env|name|type|url|public|sort)$/;

/** Narrow, for a name within a text: `dbPassword` and `--api-key`, but not `max_tokens` or `--password-file`. */
export function namesSecret(name: string): boolean {
  if (!SECRET_NAME.test(name) && !/pass$/i.test(name)) return false;
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase()
    .split(/[-_]/);
  return words.some((word) => SECRET_WORD.test(word)) && !words.some((word) => OTHER_WORD.test(word));
}

/** Starts that vendors give their tokens, as the rules of gitleaks and other public scanners list them. */
const STARTS = `
  thk_ sk- [sr]k_(?:live|test|prod)_ whsec_ gh[pousr]_ github_pat_ gl(?:pat|ptt|rt|dt|cbt|oas|agent|ft)- glsa_ glc_
  xox[a-z][-.] xapp- AIza ya29\\. GOCSPX- SG\\. pypi-Ag do[opr]_v1_ shp(?:at|ca|pa|ss)_ hv[sbr]\\. dp\\.(?:pt|st)\\. lin_api_
  PMAK- sntry[su]_ sq0(?:atp|csp)- pscale_(?:tkn|pw|oauth)_ rubygems_ dckr_pat_ tskey- xkeysib- pplx- ATATT3 ops_eyJ
  AGE-SECRET-KEY-1 CLOJARS_ NRAK- eyJ[\\w-]{8,512}\\.`;
/** These also start ordinary names, such as `npm_config_cache`. */
const SHORT_STARTS = "hf_ npm_ gsk_ r8_ xai- ntn_ sbp_ dapi key- AKCp LTAI ABSK";

const anyOf = (list: string) => `(?:${list.trim().split(/\s+/).join("|")})`;

/** Each match is a secret by its own look. One that follows a folder is a file's name, and so may be a program's. */
export const SECRET_SHAPES = [
  new RegExp(
    `(?<![\\w.-]|[^/]/)(?:${anyOf(STARTS)}[\\w.-]{12,}|${anyOf(SHORT_STARTS)}[A-Za-z\\d]{20,}|(?:AKIA|ASIA|ABIA|ACCA)[A-Z\\d]{12,})`,
    "g",
  ),
  /(?<=:\/\/)[\w-]{20,}(?=@)/g,
  /(?<=hooks\.slack\.com\/(?:services|workflows|triggers)\/)[\w/]{20,}/g,
  /(?<=discord(?:app)?\.com\/api\/webhooks\/\d{1,24}\/)[\w-]{20,}/g,
  /(?<=api\.telegram\.org\/bot)\d{5,16}:[\w-]{20,}/g,
  /(?<=\/i\/[\da-f]{20}#)[\w.-]+/g,
];

/** Options and words that one program takes a secret after. With `user`, a name and a colon come first. */
export const SECRET_OPTIONS: { program: RegExp; option: RegExp; user?: boolean }[] = [
  { program: /^(?:mysql|mariadb|7z)/, option: / -p(?=\S)/g },
  { program: /^curl$/, option: / (?:-[a-zA-Z]{0,8}[uU] ?|--(?:proxy-)?user[ =])/g, user: true },
  { program: /^curl$/, option: / -b /g },
  { program: /^https?$/, option: / -a /g, user: true },
  { program: /^sshpass$/, option: /^ -p ?/g },
  { program: /^(?:login|mongo)/, option: / -p /g },
  { program: /^redis-cli$/, option: / -a /g },
  { program: /^(?:zip|unzip|sqlcmd)$/, option: / -P ?/g },
  { program: /^ldap/, option: / -w /g },
  { program: /^openssl$/, option: / -k | pass:/g },
];
export const PROGRAM_WITH_SECRET =
  /(?<![\w.-])(?:(?:mysql|mariadb|mongo|ldap)[a-z-]{0,10}|7z[az]?|curl|https?|sshpass|login|redis-cli|zip|unzip|sqlcmd|openssl)(?= )/g;
