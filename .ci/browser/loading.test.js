// How the page gets a match: what it says when it cannot, and what it does while it reads.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { address, folder, launch, record, refuses, retick, says, site, tab } from "./harness.js";

record("faulty", { ticks: 900, desync: 400 });
record("other", { ticks: 300, desync: 123, game: "wasps" });
retick("pack", "faulty", "-o", "faulty.html");
const packed = readFileSync(join(folder, "faulty.html"), "latin1");

// Another site. It breaks off in the middle of a file below /half, and lets no page read one below /private.
const server = createServer((request, response) => {
  const [, how, name] = request.url.split("/");
  const bytes = readFileSync(join(folder, name));
  if (how !== "private") response.setHeader("Access-Control-Allow-Origin", "*");
  response.writeHead(200, { "Content-Length": bytes.length, "Content-Type": name.endsWith(".html") ? "text/html" : "application/octet-stream" });
  if (how === "half") response.write(bytes.subarray(0, bytes.length >> 1), () => response.socket.end());
  else response.end(bytes);
});
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const elsewhere = `http://127.0.0.1:${server.address().port}`;
after(() => server.close());

async function openFromDisk(page, text) {
  writeFileSync(join(folder, "copy.html"), text, "latin1");
  await page.goto("about:blank");
  await page.goto(pathToFileURL(join(folder, "copy.html")).href);
}

/** Each of `drops` is the files of one drop. None waits for the one before it. */
function drop(page, ...drops) {
  const files = drops.map((names) => names.map((name) => [name.replace(/.*\//, ""), readFileSync(join(folder, name), "base64")]));
  return page.evaluate((drops) => {
    for (const files of drops) {
      const dataTransfer = new DataTransfer();
      for (const [name, text] of files) dataTransfer.items.add(new File([Uint8Array.from(atob(text), (it) => it.charCodeAt(0))], name));
      document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }
  }, files);
}

async function emptyViewer(t, link = "") {
  const page = await tab(t);
  await page.goto(site + link);
  await page.getByText("Drop a replay here").waitFor();
  return page;
}

test("a dropped file opens, whatever its letter case and whatever comes with it", async (t) => {
  writeFileSync(join(folder, "Match.RETICK"), readFileSync(join(folder, "faulty.retick")));
  const page = await emptyViewer(t);
  await drop(page, ["Match.RETICK", "faulty0.jsonl"]);
  await says(page, "Desync on tick 400");
});

test("a match's files add up when dropped one at a time, and another match takes their place", async (t) => {
  const page = await emptyViewer(t);
  await drop(page, ["faulty/peer0.retick"]);
  await says(page, "One side cannot show a desync");
  await drop(page, ["faulty/peer1.retick"]);
  await says(page, "Desync on tick 400");
  await address(page, "tick", 400);
  await drop(page, ["other/peer1.retick"], ["other/peer0.retick"]);
  await says(page, "Desync on tick 123");
});

test("a link's moment holds until the last of its files is dropped", async (t) => {
  const page = await emptyViewer(t, "#tick=77");
  await drop(page, ["faulty/peer0.retick"], ["faulty/peer1.retick"]);
  await says(page, "Desync on tick 400");
  assert.match(await page.title(), /tick 77 /);
});

test("a page whose download was cut off says so, wherever that was", async (t) => {
  const page = await tab(t);
  const places = ["<style>", "<canvas", 'id="program">', 'id="match">', "wasm_bindgen", "window.retickHost = "];
  for (const place of places) {
    assert.ok(packed.includes(place), place);
    await openFromDisk(page, packed.slice(0, packed.indexOf(place) + 100));
    await refuses(page, "This page is cut off");
  }
  await page.goto(`${elsewhere}/half/faulty.html`, { waitUntil: "commit" });
  await refuses(page, "This page is cut off");
});

test("a page whose viewer or match is damaged says so", async (t) => {
  const page = await tab(t);
  for (const [part, junk] of [["program", "AAAAAAAA"], ["program", "????????"], ["match", "????????"]]) {
    const at = packed.indexOf(`id="${part}">`) + 500;
    await openFromDisk(page, packed.slice(0, at) + junk + packed.slice(at + junk.length));
    await refuses(page, "This page is damaged");
  }
});

test("a download that fails gives its own cause", async (t) => {
  const page = await emptyViewer(t);
  await page.route(`${elsewhere}/down/*`, (route) => route.abort());
  for (const [url, cause] of [
    [`${elsewhere}/half/faulty.retick`, "the connection broke"],
    [`${elsewhere}/private/faulty.retick`, "does not let other sites read the file"],
    [`${elsewhere}/down/faulty.retick`, "its server cannot be reached"],
    [`${elsewhere.replace("//", "//me:secret@")}/whole/faulty.retick`, "a name or password"],
    [`${elsewhere}/whole/faulty.html`, "this is a web page, not a replay"],
  ]) {
    await page.goto(`${site}#url=${url}`);
    await refuses(page, cause);
  }
  await page.context().setOffline(true);
  await page.goto(`${site}#url=other.retick`);
  await refuses(page, "this device is offline");
  await page.context().setOffline(false);
  await page.goto(`${site}#url=${elsewhere}/whole/faulty.retick`);
  await says(page, "Desync on tick 400");
});

test("a site that lacks a part of the viewer names it", async (t) => {
  for (const [name, answer, cause] of [
    ["page.js", { status: 404 }, "Cannot download page.js"],
    ["viewer.js", { status: 404 }, "Cannot download viewer.js"],
    ["viewer_bg.wasm", { status: 404 }, "Cannot download viewer_bg.wasm: the server answered 404"],
    ["viewer_bg.wasm", { body: "<p>Welcome</p>" }, "gave 14 bytes for viewer_bg.wasm"],
  ]) {
    const page = await tab(t);
    await page.route(`**/${name}`, (route) => route.fulfill(answer));
    await page.goto(site);
    await refuses(page, cause);
  }
});

test("a browser without WebAssembly is told so", async (t) => {
  const page = await tab(t);
  await page.addInitScript(() => delete window.WebAssembly);
  await page.goto(site);
  await refuses(page, "needs WebAssembly");
});

test("a match that the browser has no memory for says so", async (t) => {
  writeFileSync(join(folder, "large.retick"), Buffer.alloc(80 << 20));
  // 1,024 pages are 64 MiB.
  const small = await launch("--js-flags=--wasm-max-mem-pages=1024");
  t.after(() => small.close());
  const page = await small.newPage();
  await page.goto(`${site}#url=large.retick`);
  await refuses(page, "too little memory for the match");
});

test("an hour without a summary takes input while it is being read, and needs no frames to be read", { timeout: 900_000 }, async (t) => {
  record("hour", { ticks: 216_000, desync: 215_000 });
  // A clip has no summary, so it has to be decoded.
  retick("pack", "hour", "--ticks", "0..215999", "-o", "clip.retick");
  const page = await emptyViewer(t);
  page.setDefaultTimeout(300_000);
  // So that the reading outlasts a key press on any machine.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: 8 });
  await page.goto(`${site}#url=clip.retick`);
  await says(page, /Reading \d/);
  await page.keyboard.press("ArrowRight");
  await page.waitForFunction(() => document.title.includes("tick 60 "));

  // As in a hidden tab, no frame comes until all is read.
  const status = page.evaluate(() => new Promise((read) => {
    const [{ requestAnimationFrame }, { prototype }, held] = [window, wasm_bindgen.Viewer, []];
    const { work } = prototype;
    window.requestAnimationFrame = (frame) => held.push(frame);
    prototype.work = function (draws) {
      if (work.call(this, draws)) return true;
      read(document.getElementById("status").textContent);
      window.requestAnimationFrame = requestAnimationFrame;
      held.splice(0).forEach((frame) => requestAnimationFrame(frame));
      return false;
    };
  }));
  assert.match(await page.locator("#status").textContent(), /Reading/);
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: 1 });
  assert.match(await status, /Reading/);
  await says(page, "Desync on tick 215000");
});
