// What the program's entry can have a process do.
import { keepHeapHeadroom } from "./heap.ts";

export { runCommand } from "./run.ts";
export const loadResident = () => import("./resident/resident.ts");
export const loadLoss = () => import("./resident/loss.ts");

keepHeapHeadroom();
