import { BaseSequencer } from "vitest/node";

/** These take long for their size. Started last, one of them would run on alone. */
const LONG = /(install|package|chaos|transfer\/kill|window\/screens)\.test\.ts$/;

export class LongFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => Number(LONG.test(moduleId));
    return (await super.sort(files)).sort((one, other) => isLong(other) - isLong(one));
  }
}
