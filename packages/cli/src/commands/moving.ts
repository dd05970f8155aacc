import type { Command } from "commander";

export function declareMoving(_program: Command): void {
  return;
}
