export { checkLanguages } from "./languages.ts";
export { checkPrograms, withTrialScope } from "./programs.ts";
export { roomOn } from "./room.ts";
