// What the program's entry can have a process do.
import { loadBridge, loadInstaller } from "@tool-host/admin";
import { keepHeapHeadroom } from "./heap.ts";

export { runCommand } from "./run.ts";
export const loadResident = () => import("./resident/resident.ts");
export { loadBridge, loadInstaller };
export { outliveReaders } from "./run.ts";
export const loadLoss = () => import("./resident/loss.ts");

keepHeapHeadroom();
