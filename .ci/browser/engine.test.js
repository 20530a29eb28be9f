// The engine, built for a browser.

import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync } from "node:fs";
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

/** Has the page's function `record` play as each of two peers, and downloads their files into `match`. */
async function download(page, match, record, ...args) {
  for (const slot of [0, 1]) {
    const offered = page.waitForEvent("download");
    const offer = ([record, ...args]) => {
      const href = URL.createObjectURL(new Blob([wasm_bindgen[record](...args)]));
      Object.assign(document.createElement("a"), { href, download: "match.retick" }).click();
    };
    await page.evaluate(offer, [record, slot, ...args]);
    await (await offered).saveAs(join(folder, match, `peer${slot}.retick`));
  }
}

/** The desync that `retick explain` must find in `match`. */
function desyncOf(match) {
  let report;
  assert.throws(
    () => retick("explain", match, "--json"),
    ({ stdout }) => Boolean((report = JSON.parse(stdout))),
  );
  return report.desync;
}

test("a game records into memory, and offers files that the command reads", async (t) => {
  await download(await game(t), "offered", "record");
  const { verdict, ticks } = JSON.parse(retick("explain", "offered", "--json"));
  assert.deepEqual([verdict, ticks], ["clean", 300]);
});

test("the files of a page name the line of an extra roll, and of an extra access to a tracked field", async (t) => {
  const [page, file] = [await game(t), "game/browser/src/lib.rs"];
  const source = readFileSync(new URL(`../../${file}`, import.meta.url), "utf8").split("\n");
  for (const [match, code] of Object.entries({ draw: "storm.dice.next_u32()", access: "*storm.charge *= 2" })) {
    await download(page, match, "record_storm", match === "draw");
    const { tick, place, trace } = desyncOf(match);
    const line = source.findIndex((text) => text.includes(code)) + 1;
    assert.deepEqual([tick, place.file, place.line, trace.author.only_in], [200, file, line, "peer1"]);
  }
});

test("a Bevy game offers its replay with a link, and the file has the bug's line", async (t) => {
  const page = await game(t, "ships");
  for (const link of await page.locator("#retick-replays a").all()) {
    const offered = page.waitForEvent("download");
    await link.click();
    await (await offered).saveAs(join(folder, "ships", (await offered).suggestedFilename()));
  }
  const { tick, place } = desyncOf("ships");
  assert.deepEqual([tick, place.file], [180, "engine/bevy/examples/two_peers/main.rs"]);
});
