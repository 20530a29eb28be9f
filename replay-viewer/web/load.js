// Gets the viewer and a match's files, or else an error that gives the cause. The build puts this before `page.js`.
/* exported MAX_BYTES, MAX_FILES, download, embedded, readAll, reason, startViewer */
"use strict";

const MAX_BYTES = 2 ** 30;
const MAX_FILES = 256;
/** A download that brings nothing for so long has failed. */
const STALL_MS = 30_000;
const DAMAGED = "This page is damaged. Ask for another copy.";

/** @typedef {{name: string, bytes: Uint8Array<ArrayBuffer>}} Loaded */
/** @typedef {(share: number) => void} Progress */

/** @param {unknown} error */
function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Why a request has got no answer. A browser gives one and the same error for all of these.
 * @param {URL} url
 * @param {AbortSignal} signal
 */
async function whyUnanswered(url, signal) {
  if (url.username || url.password) return "a browser refuses an address with a name or password in it";
  // A page may learn that there is an answer, even if it may not read that.
  if (url.origin !== location.origin && (await fetch(url, { method: "HEAD", mode: "no-cors", signal }).catch(() => null))) {
    return "its server answers, but does not let other sites read the file (CORS). Save the file, and drop it here";
  }
  if (!navigator.onLine) return "this device is offline";
  if (location.protocol === "https:" && url.protocol === "http:") return "a page on https may not load a file over http";
  return "its server cannot be reached from this page";
}

/**
 * @param {Uint8Array[]} parts
 * @param {number} length
 */
function joined(parts, length) {
  const bytes = new Uint8Array(length);
  parts.reduce((start, part) => (bytes.set(part, start), start + part.length), 0);
  return bytes;
}

/**
 * @param {string} address
 * @param {{progress: Progress, signal?: AbortSignal, expected?: number, room?: number}} options
 */
async function download(address, { progress, signal, expected, room = MAX_BYTES }) {
  const stall = new AbortController();
  const stop = AbortSignal.any(signal ? [signal, stall.signal] : [stall.signal]);
  let [timer, done] = [0, 0];
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stall.abort(new Error("the server has stopped answering")), STALL_MS);
  };
  try {
    wait();
    const url = new URL(address, location.href);
    const response = await fetch(url, { signal: stop }).catch(async () => {
      throw new Error(await whyUnanswered(url, stop));
    });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const length = expected || Number(response.headers.get("Content-Length"));
    const broken = () => Promise.reject(new Error(`the connection broke after ${done.toLocaleString("en")} bytes`));
    const parts = [];
    for (const reader = response.body.getReader(); ; wait()) {
      if (Math.max(done, length) > room) throw new Error("a match may have 1 GiB");
      const { value } = await reader.read().catch(broken);
      if (!value) return joined(parts, done);
      parts.push(value);
      done += value.length;
      if (length) progress(done / length);
    }
  } catch (error) {
    const why = error instanceof RangeError ? "this browser has too little memory for it" : reason(stop.reason ?? error);
    throw new Error(`Cannot download ${address.slice(0, 200)}: ${why}.`, { cause: error });
  } finally {
    clearTimeout(timer);
    stall.abort();
  }
}

/**
 * Decodes base64 in pieces, between which the page is drawn. A `data:` address takes five times as long.
 * @param {string} text
 * @param {Progress} progress
 */
async function decode(text, progress) {
  const PIECE = 8 << 20;
  const bytes = new Uint8Array(Math.ceil(text.length / 4) * 3);
  let length = 0;
  for (let start = 0; start < text.length; start += PIECE) {
    if (start) await new Promise((resume) => setTimeout(resume));
    const piece = atob(text.slice(start, start + PIECE));
    for (let at = 0; at < piece.length; at++) bytes[length + at] = piece.charCodeAt(at);
    length += piece.length;
    progress((start + PIECE) / text.length);
  }
  return bytes.subarray(0, length);
}

/**
 * What `retick pack` has put into the page.
 * @param {string} id
 * @param {Progress} progress
 */
function embedded(id, progress) {
  const text = document.getElementById(id)?.textContent;
  if (!text) return undefined;
  return decode(text, progress).catch((error) => {
    throw new Error(error instanceof RangeError ? "This browser has too little memory for this page." : DAMAGED, { cause: error });
  });
}

/**
 * @param {number} length What the build has noted in the page.
 * @param {Progress} progress
 */
async function viewerProgram(length, progress) {
  const packed = await embedded("program", progress);
  if (packed) {
    const unpacked = new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")));
    return unpacked.arrayBuffer().catch(() => Promise.reject(new Error(DAMAGED)));
  }
  const program = await download("viewer_bg.wasm", { progress, expected: length });
  if (program.length === length) return program;
  throw new Error(`The server gave ${program.length} bytes for viewer_bg.wasm, and this page needs the one with ${length}.`);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Progress} progress
 */
async function startViewer(canvas, progress) {
  const probe = document.createElement("canvas");
  const needs = { WebAssembly: window.WebAssembly, WebGL: probe.getContext("webgl2") ?? probe.getContext("webgl") };
  for (const [name, has] of Object.entries(needs)) {
    if (!has) throw new Error(`The viewer needs ${name}, which this browser has turned off or lacks. Try another browser, or the retick program.`);
  }
  if (typeof wasm_bindgen === "undefined") throw new Error("The viewer has not started. Cannot download viewer.js.");
  await wasm_bindgen({ module_or_path: await viewerProgram(Number(canvas.dataset.bytes), progress) }).catch((error) => {
    throw new Error(`This browser cannot run the viewer: ${reason(error)}`, { cause: error });
  });
  return wasm_bindgen.Viewer.start(canvas, false);
}

/**
 * @param {File[]} files
 * @returns {Promise<Loaded[]>}
 */
async function readAll(files) {
  // A match's folder may hold other files too.
  const replays = files.filter((file) => /\.retick$/i.test(file.name));
  const wanted = replays.length ? replays : files;
  if (wanted.length > MAX_FILES) throw new Error(`A match may have ${MAX_FILES} files.`);
  if (wanted.reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) throw new Error("A match may have 1 GiB.");
  const read = async (/** @type {File} */ file) => {
    const bytes = await file.arrayBuffer().catch((error) => {
      const advice = replays.length ? reason(error) : "If it is a folder, drop the files in it.";
      throw new Error(`Cannot read ${file.name}. ${advice}`, { cause: error });
    });
    return { name: file.name, bytes: new Uint8Array(bytes) };
  };
  return Promise.all(wanted.map(read));
}
