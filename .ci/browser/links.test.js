// What the sender of a link or a page sees is what its receiver sees.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { address, folder, record, refuses, retick, says, site, tab } from "./harness.js";

/** Plays a match of Shrine, which also diagnoses it, and packs that into `name.retick`. */
function simulate(name, flags) {
  const shrine = join(dirname(process.env.RETICK), "shrine");
  const ran = spawnSync(shrine, ["simulate", "--out", name, ...flags.split(" ")], { cwd: folder, encoding: "utf8" });
  // A desync is status 1.
  assert.ok([0, 1].includes(ran.status), ran.error ?? ran.stderr);
  retick("pack", name, "-o", `${name}.retick`);
}

simulate("peers", "--mode p2p --players 3 --seconds 3 --rtt 100 --checkpoints on --fault peer2:100:players[1].pos.x");
simulate("shots", "--players 4 --seconds 8 --rtt 150");
record("early", { ticks: 300, desync: 120 });
record("late", { ticks: 600, desync: 400 });

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };
const keys = (link) => Object.fromEntries(new URLSearchParams(new URL(link).hash.slice(1)));

async function copy(page) {
  await page.keyboard.press("c");
  await page.getByText("The link is copied").waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Waits until the match is read and nothing on the canvas changes any more, and gives that picture. */
async function picture(page) {
  await says(page, /^(?!Reading)./);
  const take = () => page.screenshot({ style: "#notice { visibility: hidden }" });
  for (let last = await take(); ; ) {
    await page.waitForTimeout(500);
    const now = await take();
    if (now.equals(last)) return now;
    last = now;
  }
}

/** Copies the sender's link and opens it elsewhere. Expects the same view, and gives its keys. */
async function send(t, sender) {
  await picture(sender);
  const link = await copy(sender);
  const receiver = await tab(t, CLIPBOARD);
  await receiver.goto(link);
  await picture(receiver);
  assert.equal(await copy(receiver), link);
  return keys(link);
}

test("a page of a diagnosed match names the machine and the line, also on a phone", async (t) => {
  retick("pack", "peers", "-o", "diagnosed.html");
  retick("pack", "peers", "--share", "-o", "shared.html");
  const phone = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };
  const sideways = { ...phone, viewport: { width: 780, height: 390 } };
  for (const [name, options] of [["diagnosed.html", {}], ["diagnosed.html", sideways], ["shared.html", phone]]) {
    const page = await tab(t, { offline: true, ...options });
    await page.goto(pathToFileURL(join(folder, name)).href);
    await says(page, /Tick 100, on peer2\.[^]*sim\/mod\.rs:\d+/);
    await address(page, "inspect", "desync");
  }
});

test("a page opens at the view that it was packed with, unless its address has another", async (t) => {
  retick("pack", "peers", "--tick", "50", "--machines", "peer2,peer1", "--pin", "players[0].pos.x", "-o", "view.html");
  const [page, other, file] = [await tab(t), await tab(t), pathToFileURL(join(folder, "view.html")).href];
  await page.goto(file);
  await address(page, "pin", "players\\[0\\]\\.pos\\.x@peer\\d:50");
  assert.deepEqual([keys(page.url()).tick, keys(page.url()).machines], ["50", "peer2,peer1"]);
  await other.goto(`${file}#tick=70`);
  await address(other, "machines", "peer.*");
  assert.deepEqual([keys(other.url()).tick, keys(other.url()).pin], ["70", undefined]);
});

test("a link on a desync's tick keeps the machines and the version that were shown", async (t) => {
  const page = await tab(t, CLIPBOARD);
  await page.goto(`${site}#url=peers.retick&tick=100&peer=peer1&machines=peer0,peer1&inspect=state&problem=peer2@100`);
  const last = await picture(page);
  await page.keyboard.press("[");
  const version = await address(page, "as-of", "\\d+");
  assert.ok(!last.equals(await picture(page)));
  const sent = await send(t, page);
  assert.deepEqual([sent.tick, sent.machines, sent["as-of"], sent.problem], ["100", "peer0,peer1", version, "peer2@100"]);
});

test("a link keeps its shot, until the playhead moves on", async (t) => {
  const page = await tab(t, CLIPBOARD);
  await page.goto(`${site}#url=shots.retick&tick=480&inspect=shot&problem=none`);
  await picture(page);
  const late = await address(page, "shot", ".+");
  await page.goto(`${site}#url=shots.retick&tick=0&shot=${late}&problem=none`);
  await address(page, "inspect", "shot");
  assert.equal((await send(t, page)).shot, late);
  await page.keyboard.press(".");
  await address(page, "tick", 1);
  assert.notEqual(keys(page.url()).shot, late);
});

test("back at the match after a dead link, the copied link is the match's", async (t) => {
  const page = await tab(t, CLIPBOARD);
  await page.goto(`${site}#url=late.retick`);
  await address(page, "tick", 400);
  for (const [dead, message] of [["url=gone.retick&tick=5", "404"], ["url=late.retick&tick=soon", "is no tick"]]) {
    await page.goto(`${site}#${dead}`);
    await refuses(page, message);
    await page.getByRole("button", { name: "Back to the match" }).click();
    const { url, tick } = keys(await copy(page));
    assert.deepEqual([url, tick], ["late.retick", "400"]);
    await page.getByText("The link is copied").waitFor({ state: "hidden" });
  }
});

test("after a reload the same match is where it was left, and another at its own moment", async (t) => {
  const page = await tab(t);
  const pick = async (name) => {
    await page.getByRole("button", { name: "Choose files" }).waitFor();
    await page.setInputFiles("#files", join(folder, name));
  };
  await page.goto(site);
  await pick("late.retick");
  await address(page, "tick", 400);
  await page.keyboard.press("Home");
  await address(page, "tick", 0);
  for (const [name, verdict, tick] of [["late.retick", 400, 0], ["early.retick", 120, 120]]) {
    await page.reload();
    await pick(name);
    await says(page, `Desync on tick ${verdict}`);
    await page.waitForFunction((tick) => document.title.includes(`tick ${tick} `), tick);
  }
});
