// A server on loopback, a headless Chromium, and matches of a game that the viewer has never seen.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const folder = mkdtempSync(join(tmpdir(), "retick-browser-"));
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

export function retick(...args) {
  return execFileSync(process.env.RETICK, args, { cwd: folder, encoding: "utf8", stdio: "pipe" });
}

/** Imports two peers' logs into `name`, and packs those into `name.retick`. */
export function record(name, { ticks, desync = Infinity, game = "moths", label = "moth" }) {
  const logs = [0, 1].map((peer) => {
    const lines = Array.from({ length: ticks + 1 }, (_, tick) => {
      const moths = [1, 2, 3].map((id) => {
        const [angle, slip] = [(tick * id) / 90, peer === 1 && id === 2 && tick >= desync ? 0.5 : 0];
        const pos = { x: +(Math.cos(angle) * id + slip).toFixed(2), y: +(Math.sin(angle) * id).toFixed(2) };
        return { id, name: `${label} ${id}`, pos };
      });
      return JSON.stringify({ tick, inputs: [0, 0], state: { moths } });
    });
    writeFileSync(join(folder, `${name}${peer}.jsonl`), lines.join("\n"));
    return `${name}${peer}.jsonl`;
  });
  retick("import", ...logs, "-o", name, "--game", game);
  retick("pack", name, "-o", `${name}.retick`);
}

/** Every request that the server has had, as its method and path. */
export const requests = [];

const server = createServer((request, response) => {
  const { pathname } = new URL(request.url, "http://localhost");
  requests.push(`${request.method} ${pathname}`);
  const name = pathname === "/" ? "index.html" : pathname;
  const file = [process.env.RETICK_WEB, folder].map((root) => join(root, name)).find(existsSync);
  response.writeHead(file ? 200 : 404, { "Content-Type": TYPES[extname(name)] ?? "application/octet-stream" });
  response.end(file && readFileSync(file));
});
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
export const site = `http://127.0.0.1:${server.address().port}/`;

const onPath = process.env.PATH.split(delimiter).map((directory) => join(directory, "chromium"));
export const launch = (...flags) => chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
  args: ["--enable-unsafe-swiftshader", "--disable-quic", ...flags],
});
const browser = await launch();

after(async () => {
  await browser.close();
  server.close();
  rmSync(folder, { recursive: true });
});

/** A new tab, which is closed with the test. An error in the page fails that. */
export async function tab(test, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
  const [page, errors] = [await context.newPage(), []];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => errors.push(error));
  test.after(async () => {
    if (process.env.RETICK_SHOTS) {
      mkdirSync(process.env.RETICK_SHOTS, { recursive: true });
      await page.screenshot({ path: join(process.env.RETICK_SHOTS, `${test.name.replace(/\W+/g, "-").slice(0, 40)}.png`) });
    }
    await context.close();
    if (errors.length) throw errors[0];
  });
  return page;
}

export const says = (page, text) => page.locator("#status", { hasText: text }).waitFor({ state: "attached" });

export async function refuses(page, text) {
  await page.getByRole("alert").filter({ hasText: text }).waitFor();
}

/** Waits until the address has `key` with a value that `pattern` matches, and gives that. */
export async function address(page, key, pattern) {
  const read = ([key, source]) => {
    const value = new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
    return new RegExp(`^(${source})$`).test(value) && value;
  };
  return (await page.waitForFunction(read, [key, String(pattern)])).jsonValue();
}
