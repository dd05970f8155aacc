import { extname } from "node:path";
import type { LeaseContext } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import { commandEnvironment, findProgram, type Launch } from "@tool-host/system";
import { serverCommands } from "./settings.ts";

interface Language {
  name: string;
  /** The protocol's id for each extension. The first extension of the language, and of each id, is a main one. */
  ids: Record<string, string>;
  /** The first of these that is installed is used. */
  commands: string[];
  install: string;
  /** Names of the files that say what the project is. */
  settings: RegExp;
  /** The name of the folders that hold installed packages. */
  packages?: string;
}

const each = (id: string, extensions: string) =>
  Object.fromEntries(extensions.split(" ").map((extension) => [extension, id]));

export const LANGUAGES: Language[] = [
  {
    name: "TypeScript and JavaScript",
    ids: {
      ...each("typescript", "ts mts cts"),
      ...each("javascript", "js mjs cjs"),
      tsx: "typescriptreact",
      jsx: "javascriptreact",
    },
    commands: ["typescript-language-server --stdio"],
    install: "npm install --global typescript-language-server typescript@6",
    settings: /^([tj]sconfig.*\.json|package(-lock)?\.json|pnpm-lock\.yaml|yarn\.lock)$/,
    packages: "node_modules",
  },
  {
    name: "Python",
    ids: each("python", "py pyi"),
    commands: ["pyright-langserver --stdio", "basedpyright-langserver --stdio", "pylsp"],
    install: "npm install --global pyright",
    settings: /^(pyrightconfig\.json|pyproject\.toml)$/,
    packages: "site-packages",
  },
  {
    name: "Go",
    ids: { go: "go" },
    commands: ["gopls"],
    install: "go install golang.org/x/tools/gopls@latest",
    settings: /^go\.(mod|work)$/,
  },
  {
    name: "Rust",
    ids: { rs: "rust" },
    commands: ["rust-analyzer"],
    install: "rustup component add rust-analyzer",
    settings: /^Cargo\.toml$/,
  },
  {
    name: "C and C++",
    ids: { ...each("c", "c h"), ...each("cpp", "cpp cc cxx hh hpp hxx") },
    commands: ["clangd"],
    install: "apt install clangd, or brew install llvm",
    settings: /^(compile_commands\.json|compile_flags\.txt|\.clangd)$/,
  },
];

/** A server that could be started, and the files that it is for. */
export interface Choice {
  /** The command line, for people. It also tells one server from another. */
  command: string;
  launch: Launch;
  extensions: ReadonlySet<string>;
  languages: readonly Language[];
}

export const extensionOf = (path: string) => extname(path).slice(1).toLowerCase();

const languageOf = (extension: string) => LANGUAGES.find(({ ids }) => Object.hasOwn(ids, extension));

export function languageId(path: string): string {
  const extension = extensionOf(path);
  return languageOf(extension)?.ids[extension] ?? extension;
}

/** The extensions whose setting counts for this one, nearest first: jsx, js, ts. */
function settingsFor(extension: string): string[] {
  const entries = Object.entries(languageOf(extension)?.ids ?? {});
  const id = languageOf(extension)?.ids[extension]?.replace(/react$/, "");
  const mains = [entries.find(([, other]) => other === id), entries[0]];
  return [extension, ...mains.flatMap((entry) => entry?.[0] ?? [])];
}

/** The server for a file, by its extension alone. Where there is none, the error that says so. */
export async function chooseServer(path: string, lease: LeaseContext): Promise<Choice | ToolHostError> {
  const extension = extensionOf(path);
  const language = languageOf(extension);
  const set = new Map(Object.entries(lease.config.family(serverCommands)));
  const setting = settingsFor(extension).find((key) => set.has(key));
  const own = set.get(setting ?? extension);
  const env = await commandEnvironment(lease.config);

  for (const words of own ? [own] : (language?.commands.map((line) => line.split(" ")) ?? [])) {
    const [name = "", ...args] = words;
    const program = findProgram(name, lease.root, env);
    if (program === undefined) continue;
    const served = [extension, ...[...set.keys()].filter((key) => set.get(key)?.join() === words.join())];
    const languages = served.flatMap((key) => languageOf(key) ?? []);
    return {
      command: [program, ...args].map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(" "),
      launch: { program, args, folder: lease.root, env },
      extensions: new Set([...served, ...languages.flatMap(({ ids }) => Object.keys(ids))]),
      languages,
    };
  }
  return new ToolHostError("LspUnavailable", visible(whyNone(setting ?? extension, own?.[0], language)));
}

function whyNone(extension: string, own: string | undefined, language: Language | undefined): string {
  if (extension === "") return "A language server is chosen by the file's extension. Name a source file.";
  const key = own === undefined ? (settingsFor(extension).at(-1) ?? extension) : extension;
  const usual = language?.commands[0];
  const setting = `tool-host config set lsp.${key} "${usual ? `/path/to/${usual}` : "COMMAND"}"`;
  if (own !== undefined)
    return `The language server ${own} is not on this machine. Its owner can install it, or name another: ${setting}`;
  if (!language)
    return `No language server is known for .${extension} files. The machine's owner can name one: ${setting}`;
  return (
    `No language server for ${language.name} is on this machine's PATH. Install one (${language.install}), ` +
    `or have the owner name one: ${setting}`
  );
}
