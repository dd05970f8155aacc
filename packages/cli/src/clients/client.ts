import { visibleJson } from "@tool-host/protocol";

/** The name under which every client knows this server. */
export const SERVER_NAME = "tool-host";

/** How a client starts the server. */
export interface ServerCommand {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** What `mcp config` prints. */
export interface Snippet {
  /** Where it goes. */
  file: string;
  text: (server: ServerCommand) => string;
}

export const serversJson = (entry: object, more = {}) =>
  visibleJson({ mcpServers: { [SERVER_NAME]: entry }, ...more }, 2);

/** The arguments that `launch` passes on. Any other may bring local tools back, in this version or the next. */
export interface AllowedArguments {
  /** Each list has its names between spaces. */
  commands?: string;
  switches: string;
  values: string;
  /** Flags whose value is a local file. */
  paths?: string;
  /** Flags whose value changes the client's settings, and which the trial therefore gets too. */
  settings?: string;
  /** Whether a word that is no flag may stand after the arguments `earlier`. */
  takesWord: (word: string, earlier: string[]) => boolean;
}

export interface GivenArguments {
  settings: [flag: string, value: string][];
  rest: string[];
}

/** Lower-case letters and hyphens alone may name a command of the client's. */
export const looksLikeCommand = (word: string) => /^[a-z][a-z-]*$/.test(word);

/** In the folder where a client starts, the folder for launch's own files. */
export const OWN_FOLDER = ".launch";

export interface Session {
  /** Where the client starts. It stands in for the remote folder, so that nothing of a local project is loaded. */
  folder: string;
  server: ServerCommand;
  /** What the model must know of the place. The other machine wrote part of it. */
  briefing: string;
}

export interface Setup {
  args: string[];
  /** A variable that is undefined is taken away. */
  env: Record<string, string | undefined>;
  /** By their paths from the session's folder. */
  files: Record<string, string | Buffer>;
  /** Links to folders, likewise. */
  links?: Record<string, string>;
}

export interface RunOptions {
  env?: Setup["env"];
  /** What it reads from stdin. */
  input?: string;
  /** Ends the client early, which is then no failure. */
  signal?: AbortSignal;
}

/** Runs the client with no terminal, and gives what it printed. */
export type RunClient = (args: string[], options?: RunOptions) => Promise<string>;

export interface Trial {
  /** A throwaway session's folder, which has the files of `setup`. */
  folder: string;
  setup: Setup;
  /** Runs in that folder, with the variables of `setup`. */
  run: RunClient;
}

/** What `launch` knows of a client. */
export interface Launcher {
  title: string;
  program: string;
  npmPackage: string;
  /** The version that the tests run. */
  testedVersion: string;
  allowed: AllowedArguments;
  /** The arguments that go on with the last session. */
  resume: string;
  /** Adds to the person's arguments what must stand among them. */
  complete?(rest: string[]): string[];
  /** What it writes in the session's folder, beside `OWN_FOLDER`. */
  writes: string[];
  /** Reads what it needs of the user's settings, and gives the way to set a session up. */
  prepare(run: RunClient, settings: GivenArguments["settings"]): Promise<(session: Session) => Setup>;
  /** The names of all the tools that the installed client would give a model. It asks no real model. */
  offeredTools(trial: Trial): Promise<string[]>;
  /** How the names of the server's tools begin. */
  toolPrefix: string;
  /** The client's own tools that may stay, since they reach no file, program or network. */
  harmlessTools: string[];
}

export interface Client {
  snippet: Snippet;
  launcher?: Launcher;
}
