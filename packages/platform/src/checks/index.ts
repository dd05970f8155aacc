export { checkKeys } from "./keys.ts";
export { checkReach, newAddressOf } from "./reach.ts";
