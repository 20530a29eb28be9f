// Loads the viewer and a match, and keeps the moment in the address after the `#`, which no server sees.
"use strict";

(() => {
  const MAX_BYTES = 2 ** 30;
  const MAX_FILES = 256;
  /** A download that brings nothing for so long has failed. */
  const STALL_MS = 30_000;
  /** Browsers refuse to rewrite the address on every frame. */
  const ADDRESS_MS = 400;
  const PHONE = "(width < 640px) or (height < 480px)";

  /** @typedef {{name: string, bytes: Uint8Array<ArrayBuffer>}} Loaded */

  /**
   * @template {HTMLElement} T
   * @param {string} id
   * @param {new () => T} type
   */
  function element(id, type) {
    const found = document.getElementById(id);
    if (!(found instanceof type)) throw new Error(`The page has no ${id}.`);
    return found;
  }

  /** @param {string} id */
  const part = (id) => element(id, HTMLElement);
  const canvas = element("canvas", HTMLCanvasElement);
  const picker = element("files", HTMLInputElement);

  /** Where the open match came from, unless that is this computer. @type {string[] | undefined} */
  let openUrls;
  /** The last match that was asked for. */
  let request = new AbortController();
  /** What the viewer has last said of its view. @type {string | undefined} */
  let view;
  let isAddressDue = false;

  /** @param {{task?: string, error?: string, offers?: boolean}} content */
  function cover({ task, error, offers = false }) {
    for (const [id, text] of Object.entries({ task, error })) part(id).textContent = text ?? "";
    part("progress").removeAttribute("value");
    part("cover").hidden = false;
    part("loading").hidden = task === undefined;
    part("error").hidden = error === undefined;
    part("choices").hidden = !offers;
    part("back").hidden = openUrls === undefined;
  }

  function uncover() {
    part("cover").hidden = true;
    canvas.focus();
  }

  /** @param {unknown} error */
  function reason(error) {
    if (error instanceof WebAssembly.RuntimeError) {
      return "The viewer has stopped, perhaps for want of memory. Load the page again, or use the retick program.";
    }
    return error instanceof Error ? error.message : String(error);
  }

  const link = () => new URLSearchParams(location.hash.slice(1));
  const watches = () => matchMedia(PHONE).matches;

  /**
   * @param {string} url
   * @param {{signal?: AbortSignal, expected?: number, room?: number}} options
   */
  async function download(url, { signal, expected, room = MAX_BYTES }) {
    const stall = new AbortController();
    let timer = 0;
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => stall.abort(new Error("the server has stopped answering")), STALL_MS);
    };
    try {
      wait();
      const response = await fetch(url, { signal: AbortSignal.any(signal ? [signal, stall.signal] : [stall.signal]) });
      if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
      const length = expected || Number(response.headers.get("Content-Length"));
      const parts = [];
      let done = 0;
      for (const reader = response.body.getReader(); ; wait()) {
        if (Math.max(done, length) > room) throw new Error("a match may have 1 GiB");
        const { value } = await reader.read();
        if (!value) return new Uint8Array(await new Blob(parts).arrayBuffer());
        parts.push(value);
        done += value.length;
        if (length) element("progress", HTMLProgressElement).value = done / length;
      }
    } catch (error) {
      // A browser does not say why a request has failed.
      const hint = "its server cannot be reached, or does not let other sites read it (CORS)";
      throw new Error(`Cannot download ${url.slice(0, 200)}: ${error instanceof TypeError ? hint : reason(error)}.`, { cause: error });
    } finally {
      clearTimeout(timer);
      stall.abort();
    }
  }

  /** What `retick pack` has put into the page. @param {string} id */
  function embedded(id) {
    const text = document.getElementById(id)?.textContent;
    if (!text) return undefined;
    return fetch(`data:application/octet-stream;base64,${text}`).then(
      (response) => response.blob(),
      () => Promise.reject(new Error("This page is damaged. Ask for another copy.")),
    );
  }

  async function startViewer() {
    const probe = document.createElement("canvas");
    if (!probe.getContext("webgl2") && !probe.getContext("webgl")) {
      throw new Error("The viewer needs WebGL, which this browser has turned off or lacks. Try another browser, or the retick program.");
    }
    const packed = await embedded("program");
    const program = packed
      ? await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer()
      : await download("viewer_bg.wasm", { expected: Number(canvas.dataset.bytes) });
    await wasm_bindgen({ module_or_path: program });
    return wasm_bindgen.Viewer.start(canvas, false);
  }

  /**
   * @param {wasm_bindgen.Viewer} viewer
   * @param {URLSearchParams} address
   * @param {(signal: AbortSignal) => Promise<Loaded[]>} read
   */
  async function open(viewer, address, read) {
    request.abort();
    const { signal } = (request = new AbortController());
    try {
      cover({ task: "Loading the match" });
      const files = await read(signal);
      signal.throwIfAborted();
      const [names, bytes] = [files.map((file) => file.name), files.map((file) => file.bytes)];
      viewer.open(names, bytes, JSON.stringify(Object.fromEntries(address)), watches());
      [openUrls, view] = [address.getAll("url"), undefined];
      uncover();
    } catch (error) {
      if (!signal.aborted) cover({ error: reason(error), offers: true });
    }
  }

  /**
   * @param {string[]} urls
   * @param {AbortSignal} signal
   */
  async function downloadAll(urls, signal) {
    if (urls.length > MAX_FILES) throw new Error(`A link may name ${MAX_FILES} files.`);
    const files = [];
    let room = MAX_BYTES;
    for (const url of urls) {
      if (!/^https?:$/.test(URL.parse(url, location.href)?.protocol ?? "")) {
        throw new Error(`${url.slice(0, 200)} is no http or https address.`);
      }
      const name = url.replace(/\?.*/, "").replace(/.*\//, "");
      cover({ task: `Downloading ${name}` });
      const bytes = await download(url, { signal, room });
      room -= bytes.length;
      files.push({ name, bytes });
    }
    return files;
  }

  /** @param {File[]} files */
  async function readAll(files) {
    if (files.length > MAX_FILES) throw new Error(`A match may have ${MAX_FILES} files.`);
    if (files.reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) throw new Error("A match may have 1 GiB.");
    // A match's folder may hold other files too.
    const replays = files.filter((file) => /\.retick$/i.test(file.name));
    const read = async (/** @type {File} */ file) => {
      const refuse = () => Promise.reject(new Error(`Cannot read ${file.name}. If it is a folder, drop the files in it.`));
      return { name: file.name, bytes: new Uint8Array(await file.arrayBuffer().catch(refuse)) };
    };
    return Promise.all((replays.length ? replays : files).map(read));
  }

  function writeAddress() {
    isAddressDue = false;
    // While another match loads, or has failed to, the address is that one's.
    if (view === undefined || !part("cover").hidden) return;
    const address = new URLSearchParams(openUrls?.map((url) => ["url", url]));
    for (const [key, value] of Object.entries(JSON.parse(view))) address.set(key, value);
    history.replaceState(null, "", `#${address.toString().replace(/%(2C|2F|3A|40)/g, decodeURIComponent)}`);
  }

  /** @param {string} text */
  function notify(text) {
    Object.assign(part("notice"), { textContent: text, hidden: false });
    setTimeout(() => (part("notice").hidden = true), 4000);
  }

  window.retickHost = {
    pick: () => cover({ offers: true }),
    copyLink() {
      writeAddress();
      const alone = openUrls?.length ? "" : " Whoever opens it needs the same files.";
      Promise.resolve()
        .then(() => navigator.clipboard.writeText(location.href))
        .then(() => notify(`The link is copied.${alone}`), () => notify("Copy the link from the address bar."));
    },
    save(name, bytes) {
      const href = URL.createObjectURL(new Blob([bytes]));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },
    moved(address) {
      if (!isAddressDue) setTimeout(writeAddress, ADDRESS_MS);
      [view, isAddressDue] = [address, true];
    },
    tell(title, status) {
      document.title = title;
      part("status").textContent = status;
    },
  };

  /** @param {wasm_bindgen.Viewer} viewer */
  function followLink(viewer) {
    const address = link();
    const urls = address.getAll("url");
    if (urls.length && urls.join("\n") !== openUrls?.join("\n")) {
      return open(viewer, address, (signal) => downloadAll(urls, signal));
    }
    try {
      viewer.go(JSON.stringify(Object.fromEntries(address)), watches());
      view = undefined;
      return openUrls ? uncover() : cover({ offers: true });
    } catch (error) {
      return cover({ error: reason(error), offers: true });
    }
  }

  /**
   * A link without a file still has its view. The viewer sees whether that is of the first match to be opened.
   * @param {wasm_bindgen.Viewer} viewer
   * @param {File[]} files
   */
  function openFiles(viewer, files) {
    const isForThese = !openUrls && !link().has("url") && part("error").hidden;
    if (files.length) open(viewer, isForThese ? link() : new URLSearchParams(), () => readAll(files));
  }

  /** @param {wasm_bindgen.Viewer} viewer */
  async function serve(viewer) {
    part("pick").onclick = () => picker.click();
    part("back").onclick = () => (uncover(), writeAddress());
    picker.onchange = () => {
      openFiles(viewer, [...(picker.files ?? [])]);
      picker.value = "";
    };
    part("form").onsubmit = (event) => {
      event.preventDefault();
      history.pushState(null, "", `#${new URLSearchParams({ url: element("url", HTMLInputElement).value.trim() })}`);
      followLink(viewer);
    };
    addEventListener("drop", (event) => openFiles(viewer, [...(event.dataTransfer?.files ?? [])]), true);
    addEventListener("hashchange", () => followLink(viewer));

    const match = embedded("match");
    if (!match) return followLink(viewer);
    const address = link().size ? link() : new URLSearchParams(document.getElementById("view")?.getAttribute("content") ?? "");
    address.delete("url");
    return open(viewer, address, async () => [{ name: "this page", bytes: new Uint8Array(await (await match).arrayBuffer()) }]);
  }

  // The page takes what is dropped, before the browser or the canvas can.
  for (const type of ["dragover", "drop"]) {
    addEventListener(type, (event) => (event.preventDefault(), event.stopPropagation()), true);
  }
  addEventListener("error", ({ error }) => {
    if (error instanceof WebAssembly.RuntimeError) cover({ error: reason(error) });
  });
  canvas.addEventListener("webglcontextlost", () => cover({ error: "The browser has taken WebGL away. Load the page again." }));

  startViewer().then(serve, (error) => cover({ error: reason(error) }));
})();
