import { isAbsolute } from "node:path";
import { defineSetting, expandHome, secondsSetting } from "@tool-host/platform";
import * as z from "zod";

export const browserProgram = defineSetting({
  name: "browser.program",
  about: "The Chrome, Edge or Chromium that agents use, if it is not found by itself",
  schema: z.string().refine((path) => path === "" || isAbsolute(expandHome(path))),
  expected: "the full path of a program",
  initial: "",
  fromText: (text) => text.trim(),
});

export const browserHeadless = defineSetting({
  name: "browser.headless",
  about: "Whether the agent's browser has no window even where there is a desktop",
  schema: z.boolean(),
  expected: "true or false",
  initial: false,
  fromText: (text) => ({ true: true, false: false })[text.trim().toLowerCase()],
});

export const browserTimeoutSeconds = secondsSetting({
  name: "browser.timeoutSeconds",
  about: "How long one action of the browser may take, apart from waiting for a person",
  initial: 30,
  least: 1,
  most: 600,
});
