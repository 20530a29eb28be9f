// Watch mode under a thumb. The canvas has no elements, so the buttons are found by their places.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { address, folder, record, site, tab } from "./harness.js";

record("minute", { ticks: 3600 });
// Among its events are those on ticks 125, 138 and 179.
copyFileSync(new URL("../../fixtures/format-2/shared.retick", import.meta.url), join(folder, "shared.retick"));

const UPRIGHT = { width: 360, height: 740, bar: 618, loop: [96, 714], copy: [162, 714] };
const SIDEWAYS = { width: 740, height: 360, bar: 286, loop: [402, 334], copy: [468, 334] };

async function phone(t, { width, height }, deviceScaleFactor) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await tab(t, { viewport: { width, height }, deviceScaleFactor, hasTouch: true, isMobile: true, permissions });
  // Chromium leaves an emulated ratio out of this size. Without it, as in Safari, the canvas goes by the ratio.
  await page.addInitScript(() => delete ResizeObserverEntry.prototype.devicePixelContentBoxSize);
  return page;
}

/** Waits until the viewer has drawn what the last touch did. */
async function drawn(page) {
  for (let frame = 0; frame < 4; frame++) await page.evaluate(() => new Promise(requestAnimationFrame));
}

async function tap(page, [x, y]) {
  await page.touchscreen.tap(x, y);
  await drawn(page);
}

for (const [name, screen, ratio] of [["upright", UPRIGHT, 1], ["sideways", SIDEWAYS, 2], ["upright", UPRIGHT, 3]]) {
  test(`${name} at ratio ${ratio}, a thumb trims a clip of 10 s and copies the link`, async (t) => {
    const page = await phone(t, screen, ratio);
    await page.goto(`${site}#url=minute.retick&tick=1800`);
    await address(page, "mode", "watch");
    await tap(page, screen.loop);

    // The bar has 20 s between margins of 54 px. The thumb lands off the handle's middle, near a corner of its 44 px.
    const second = (screen.width - 108) / 20;
    const [x, y] = [54 + 5 * second - 40, screen.bar + 18];
    const device = await page.context().newCDPSession(page);
    const touch = async (type, touchPoints) => {
      await device.send("Input.dispatchTouchEvent", { type, touchPoints });
      await drawn(page);
    };
    await touch("touchStart", [{ x, y }]);
    await address(page, "tick", 1500);
    await touch("touchMove", [{ x: x + 3 * second, y }]);
    await touch("touchEnd", []);
    const start = await address(page, "tick", "16[78]\\d");

    await tap(page, screen.copy);
    await page.getByText("The link is copied").waitFor();
    const link = new URL(await page.evaluate(() => navigator.clipboard.readText()));
    const copied = new URLSearchParams(link.hash.slice(1));
    const expected = { url: "minute.retick", tick: start, loop: `${start}-2100`, mode: "watch" };
    for (const [key, value] of Object.entries(expected)) assert.equal(copied.get(key), value);
  });
}

test("next, previous and a row of the list land two seconds before their events", async (t) => {
  const page = await phone(t, UPRIGHT, 2);
  await page.goto(`${site}#url=shared.retick&tick=130`);
  await address(page, "mode", "watch");
  await page.locator("#status", { hasText: /^(?!Reading)./ }).waitFor({ state: "attached" });
  const [previous, next, events, firstRow] = [[32, 666], [128, 666], [282, 666], [180, 398]];
  for (const [button, event] of [[next, 138], [next, 179], [previous, 138]]) {
    await tap(page, button);
    await address(page, "tick", event - 120);
  }
  // The list opens one row above the event that is awaited.
  await tap(page, events);
  await tap(page, firstRow);
  await address(page, "tick", 125 - 120);
});

test("a shared copy is watched on a desktop too, unless the link says to debug it", async (t) => {
  for (const [link, mode] of [["", "watch"], ["&mode=debug", "debug"]]) {
    const page = await tab(t);
    await page.goto(`${site}#url=shared.retick${link}`);
    await address(page, "tick", "\\d+");
    await address(page, "mode", mode);
  }
});
