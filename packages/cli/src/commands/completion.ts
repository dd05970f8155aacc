import type { Command } from "commander";

export function declareCompletion(_program: Command): void {
  return;
}
