// The engine, built for a browser.

import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folder, retick, site, tab } from "./harness.js";

const fixtures = new URL("../../fixtures/", import.meta.url);
cpSync(fixtures, join(folder, "fixtures"), { recursive: true });
cpSync(process.env.GAME_WEB, folder, { recursive: true });

async function game(t, name = "game") {
  const page = await tab(t);
  await page.route(site, (route) => route.fulfill({ contentType: "text/html", body: `<body><script src="${name}.js"></script>` }));
  await page.goto(site);
  await page.evaluate(() => wasm_bindgen().then(() => {}));
  return page;
}

function verify(page, path) {
  return page.evaluate(async (path) => wasm_bindgen.verify(path, await (await fetch(path)).bytes()), `fixtures/${path}`);
}

const replays = (kind) => readdirSync(new URL(kind, fixtures)).filter((name) => name.endsWith(".retick"));

test("the golden fixtures verify, and the one with a fault does not", async (t) => {
  const page = await game(t);
  assert.ok(replays("golden").length >= 10);
  for (const name of replays("golden")) assert.ok((await verify(page, `golden/${name}`)) > 0, name);
  await assert.rejects(verify(page, `desync/${replays("desync")[0]}`), /tick \d+/);
});

test("a game records into memory, and offers files that the command reads", async (t) => {
  const page = await game(t);
  for (const slot of [0, 1]) {
    const download = page.waitForEvent("download");
    await page.evaluate((slot) => {
      const href = URL.createObjectURL(new Blob([wasm_bindgen.record(slot)]));
      Object.assign(document.createElement("a"), { href, download: "match.retick" }).click();
    }, slot);
    await (await download).saveAs(join(folder, `offered/peer${slot}.retick`));
  }
  const { verdict, ticks } = JSON.parse(retick("explain", "offered", "--json"));
  assert.deepEqual([verdict, ticks], ["clean", 300]);
});

test("a Bevy game offers its replay with a link, and the file has the bug's line", async (t) => {
  const page = await game(t, "ships");
  for (const link of await page.locator("#retick-replays a").all()) {
    const download = page.waitForEvent("download");
    await link.click();
    await (await download).saveAs(join(folder, "ships", (await download).suggestedFilename()));
  }
  assert.throws(
    () => retick("explain", "ships", "--json"),
    ({ stdout }) => {
      const { tick, place } = JSON.parse(stdout).desync;
      assert.deepEqual([tick, place.file], [180, "engine/bevy/examples/two_peers/main.rs"]);
      return true;
    },
  );
});
