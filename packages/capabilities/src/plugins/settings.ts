import { secondsSetting, sizeSetting } from "@tool-host/platform";

export const maxPluginBytes = sizeSetting({
  name: "maxPluginBytes",
  about: "The most that one plugin may hold, with its dependencies",
  initial: 256 * 1024 ** 2,
  before: "pluginTimeoutSeconds",
});

export const pluginTimeoutSeconds = secondsSetting({
  name: "pluginTimeoutSeconds",
  about: "How long one call of a plugin's tool may take",
  initial: 120,
  before: "approvalTimeoutSeconds",
});
