/**
 * Takes this process's arguments off the list of processes. There they would show a command's secrets to every user,
 * and be found by that command's own `pgrep -f`. On Windows a title only names the console.
 */
export function hideArguments(command: string): void {
  if (process.platform !== "win32") process.title = `tool-host ${command}`;
}
