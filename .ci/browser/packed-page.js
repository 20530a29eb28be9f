// Opens the page at PAGE from disk, which must give the verdict VERDICT. `.ci/install-check` runs it.

import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { says, tab } from "./harness.js";

test("a page from the download opens with no network", async (t) => {
  const page = await tab(t, { offline: true });
  await page.goto(pathToFileURL(process.env.PAGE).href);
  await says(page, new RegExp(`^${process.env.VERDICT}\\b`));
});
