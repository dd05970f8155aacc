export { isSwapping, swapState } from "./state-swap.ts";
