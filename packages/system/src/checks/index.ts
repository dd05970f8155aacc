export { checkLanguages } from "../../../capabilities/src/lsp/checks.ts";
export { checkPrograms, withTrialLease } from "./programs.ts";
export { roomOn } from "./room.ts";
