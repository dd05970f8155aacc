import { sizeSetting } from "@tool-host/platform";

export const maxTransferBytes = sizeSetting({
  name: "maxTransferBytes",
  about: "The most that one transfer to or from this host may hold",
  initial: 10 * 1024 ** 3,
  before: "maxJobOutputBytes",
});
