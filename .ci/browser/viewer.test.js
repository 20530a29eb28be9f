// The viewer as a user drives it.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { address, folder, record, refuses, requests, retick, says, site, tab } from "./harness.js";

record("faulty", { ticks: 900, desync: 400 });

test("the site is at most 4 MB through gzip", () => {
  const files = ["index.html", "page.js", "viewer.js", "viewer_bg.wasm"];
  const sizes = files.map((name) => gzipSync(readFileSync(join(process.env.RETICK_WEB, name))).length);
  assert.ok(sizes.reduce((sum, size) => sum + size) <= 4e6, `${sizes}`);
});

test("picked files open at their desync, scrub, go back to it, and are not uploaded", async (t) => {
  const page = await tab(t);
  await page.goto(site);
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Choose files" }).click();
  requests.length = 0;
  await (await chooser).setFiles([0, 1].map((peer) => join(folder, `faulty/peer${peer}.retick`)));
  await says(page, "Desync on tick 400");
  await address(page, "tick", 400);
  await address(page, "inspect", "desync");

  const before = await page.screenshot({ clip: { x: 0, y: 150, width: 900, height: 200 } });
  await page.mouse.move(900, 520);
  await page.mouse.down();
  await page.mouse.move(400, 520, { steps: 4 });
  await page.mouse.up();
  await address(page, "tick", "3[5-9]\\d");
  assert.ok(!before.equals(await page.screenshot({ clip: { x: 0, y: 150, width: 900, height: 200 } })));
  await page.keyboard.press("Home");
  await address(page, "tick", 0);
  await page.keyboard.press("n");
  await address(page, "tick", 400);
  assert.deepEqual(requests, []);
});

test("a link opens the very moment that it was copied at", async (t) => {
  const page = await tab(t);
  await page.goto(`${site}#url=faulty/peer0.retick&url=faulty/peer1.retick&tick=77&machines=peer1,peer0&inspect=state`);
  await says(page, "Desync on tick 400");
  assert.match(await page.title(), /moths, tick 77/);
  for (const key of [".", "a"]) await page.keyboard.press(key);
  await address(page, "align", "moment");

  const other = await tab(t);
  await other.goto(page.url());
  await says(other, "Desync on tick 400");
  await other.keyboard.press(".");
  await address(other, "tick", 79);
  assert.equal(other.url(), page.url().replace("tick=78", "tick=79"));
  assert.match(other.url(), /machines=peer1,peer0&mode=debug&inspect=state&align=moment/);

  requests.length = 0;
  await other.goto(other.url().replace("tick=79", "tick=5"));
  await other.waitForFunction(() => document.title.includes("tick 5 "));
  assert.deepEqual(requests, []);
});

test("one page opens from disk with no server, and a replay's text stays text", async (t) => {
  const markup = "</script><img src=x onerror=alert(1)><!--";
  record("marked", { ticks: 300, desync: 123, game: markup, label: markup });
  retick("pack", "marked", "-o", "Match.HTML");
  const page = await tab(t, { offline: true });
  await page.goto(pathToFileURL(join(folder, "Match.HTML")).href);
  await says(page, "Desync on tick 123");
  assert.ok((await page.title()).startsWith(markup));
  assert.equal(await page.locator("img").count(), 0);
  await address(page, "tick", 123);
});

test("a damaged file, a failed download and a damaged link each say so", async (t) => {
  const whole = readFileSync(join(folder, "faulty.retick"));
  writeFileSync(join(folder, "text.retick"), "<html>Please log in</html>");
  writeFileSync(join(folder, "flipped.retick"), whole.map((byte, at) => (at === whole.length >> 2 ? ~byte : byte)));
  const page = await tab(t);
  await page.route("**/cut.retick", (route) => route.abort());
  for (const [link, message] of [
    ["url=text.retick", "text.retick: "],
    ["url=missing.retick", "Cannot download missing.retick: the server answered 404"],
    ["url=cut.retick", "cannot be reached"],
    ["url=javascript:alert(1)", "is no http or https address"],
    ["url=faulty.retick&tick=soon", '"soon" is no tick'],
  ]) {
    await page.goto(`${site}#${link}`);
    await refuses(page, message);
  }
  await page.goto(`${site}#url=flipped.retick`);
  await says(page, /Incomplete\. flipped\.retick: /);
});

test("a browser without WebGL is told so", async (t) => {
  const page = await tab(t);
  await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  await page.goto(site);
  await refuses(page, "needs WebGL");
});

test("on a phone a match is watched by touch", async (t) => {
  const page = await tab(t, { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true });
  await page.goto(`${site}#url=faulty.retick`);
  await address(page, "mode", "watch");
  await page.touchscreen.tap(195, 672);
  const middle = Number(await address(page, "tick", "4\\d\\d"));
  await page.touchscreen.tap(70, 714);
  await page.waitForFunction(() => document.title.includes("playing"));
  await address(page, "tick", `(?!${middle})\\d+`);
});
