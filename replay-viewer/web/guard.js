// Says why the page cannot start, if `page.js` never runs. The build puts this at the top of the page,
// so that it has arrived even if little else has.
"use strict";

(() => {
  /** A browser tells a page nothing when its connection breaks. The page just stops growing. */
  const STALL_SECONDS = 8;
  const ADVICE = "Download it again, or ask for another copy.";
  const alert = Object.assign(document.createElement("p"), { id: "failure" });
  alert.setAttribute("role", "alert");
  let [failure, size, stillSeconds] = ["Scripts are blocked here.", "", 0];

  /** Shows `text` in place of the page, or the page again. @param {string} [text] */
  function show(text) {
    if (text === (alert.isConnected ? alert.textContent : undefined)) return;
    alert.textContent = text ?? "";
    document.body?.toggleAttribute("hidden", text !== undefined);
    if (text) document.documentElement.append(alert);
    else alert.remove();
  }

  const watch = setInterval(() => {
    const last = document.body?.lastElementChild;
    const now = `${last?.id} ${last?.lastChild instanceof Text && last.lastChild.length}`;
    [size, stillSeconds] = [now, now === size ? stillSeconds + 1 : 0];
    show(stillSeconds < STALL_SECONDS ? undefined : `This page is cut off so far: the rest has stopped arriving. ${ADVICE}`);
  }, 1000);

  addEventListener("error", (event) => {
    const script = event.target instanceof HTMLScriptElement && event.target.getAttribute("src");
    failure = script ? `Cannot download ${script}.` : `This browser cannot run it: ${event.message}`;
  }, true);

  document.addEventListener("readystatechange", () => {
    clearInterval(watch);
    if (window.retickHost) show();
    else if (document.getElementById("end")) show(`The viewer has not started. ${failure}`);
    else show(`This page is cut off: a part of it is missing. ${ADVICE}`);
  }, { once: true });
})();
