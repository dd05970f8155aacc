export { callGroup, onEachPlace } from "./fan-out.ts";
export { inputAt, placesWithin } from "./places.ts";
