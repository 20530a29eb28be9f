// Loads the viewer and a match, and keeps the moment in the address after the `#`, which no server sees.
/* global MAX_BYTES, MAX_FILES, download, embedded, readAll, reason, startViewer, takeTurns */
"use strict";

(() => {
  /** Browsers refuse to rewrite the address on every frame. */
  const ADDRESS_MS = 400;
  const PHONE = "(width < 640px) or (height < 480px)";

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
  /** Each drop waits for the one before it, to which it may add. */
  let dropping = Promise.resolve();
  let keepWorking = () => {};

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

  /** @type {Progress} */
  const progress = (share) => void (element("progress", HTMLProgressElement).value = share);

  /**
   * Tells of an error after which the viewer cannot go on, and says whether it is one.
   * @param {wasm_bindgen.Viewer} viewer
   * @param {unknown} error
   */
  function hasCrashed(viewer, error) {
    if (!(error instanceof WebAssembly.RuntimeError)) return false;
    // A failed allocation aborts without a panic.
    const why = viewer.panic() ?? (/unreachable/i.test(error.message) ? "this browser has too little memory for the match" : error.message);
    cover({ error: `The viewer has stopped: ${why}. Load the page again, or use the retick program.` });
    return true;
  }

  const link = () => new URLSearchParams(location.hash.slice(1));
  const watches = () => matchMedia(PHONE).matches;

  /**
   * @param {wasm_bindgen.Viewer} viewer
   * @param {URLSearchParams} address
   * @param {(signal: AbortSignal) => Promise<Loaded[]>} read
   * @param {boolean} adds Whether files of the open match join it.
   */
  async function open(viewer, address, read, adds = false) {
    request.abort();
    const { signal } = (request = new AbortController());
    try {
      cover({ task: "Loading the match" });
      const files = await read(signal);
      signal.throwIfAborted();
      const [names, bytes] = [files.map((file) => file.name), files.map((file) => file.bytes)];
      viewer.open(names, bytes, JSON.stringify(Object.fromEntries(address)), watches(), adds);
      [openUrls, view] = [address.getAll("url"), undefined];
      uncover();
    } catch (error) {
      if (!signal.aborted && !hasCrashed(viewer, error)) cover({ error: reason(error), offers: true });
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
      const bytes = await download(url, { progress, signal, room });
      room -= bytes.length;
      files.push({ name, bytes });
    }
    return files;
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
    keepWorking: () => keepWorking(),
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
      return hasCrashed(viewer, error) || cover({ error: reason(error), offers: true });
    }
  }

  /**
   * A link without a file still has its view. The viewer sees whether that is of the first match to be opened.
   * @param {wasm_bindgen.Viewer} viewer
   * @param {File[]} files
   * @param {boolean} adds
   */
  async function openFiles(viewer, files, adds = false) {
    const isForThese = !openUrls && !link().has("url") && part("error").hidden;
    if (files.length) await open(viewer, isForThese ? link() : new URLSearchParams(), () => readAll(files), adds);
  }

  /** @param {wasm_bindgen.Viewer} viewer */
  async function serve(viewer) {
    keepWorking = takeTurns((draws) => viewer.work(draws));
    addEventListener("error", ({ error }) => hasCrashed(viewer, error));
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
    addEventListener("drop", (event) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      dropping = dropping.then(() => openFiles(viewer, files, true));
    }, true);
    addEventListener("hashchange", () => followLink(viewer));

    const match = embedded("match", progress);
    if (!match) return followLink(viewer);
    const address = link().size ? link() : new URLSearchParams(document.getElementById("view")?.getAttribute("content") ?? "");
    address.delete("url");
    return open(viewer, address, async () => [{ name: "this page", bytes: await match }]);
  }

  // The page takes what is dropped, before the browser or the canvas can.
  for (const type of ["dragover", "drop"]) {
    addEventListener(type, (event) => (event.preventDefault(), event.stopPropagation()), true);
  }
  canvas.addEventListener("webglcontextlost", () => cover({ error: "The browser has taken WebGL away. Load the page again." }));

  startViewer(canvas, progress).then(serve, (error) => cover({ error: reason(error) }));
})();
