/** Takes text that has left the screen, and so can no longer change. */
export type Settle = (text: string) => void;

/** Turns what a program prints into what a person would see. */
export interface Screen {
  write(text: string): Promise<void> | void;
  /** What follows the settled text. The program may still change it. */
  live(): string;
  /** What a full-screen program is showing in its place, if one is. */
  fullScreen?(): string | undefined;
  dispose?(): void;
}
