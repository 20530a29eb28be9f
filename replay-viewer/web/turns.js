// Runs the viewer's reading, which has no thread here, in short turns between the page's other tasks.
// The build puts this before `page.js`.
/* exported takeTurns */
"use strict";

/**
 * Gives a function that keeps `work` running until that returns false.
 *
 * The turns do not wait for frames. A hidden tab has none, and without a GPU one frame takes as long as
 * several turns. So `work` is told to draw only when it has had four times as long as all else has taken.
 * @param {(draws: boolean) => boolean} work
 */
function takeTurns(work) {
  const WORK_PER_PAUSE = 4;
  /** How long it may work between two frames. */
  const [LEAST_MS, MOST_MS] = [50, 500];
  // A timer would be slowed down, and a promise would let no input through.
  const { port1, port2 } = new MessageChannel();
  let [isAsked, owedMs, ended] = [false, 0, 0];

  function ask() {
    if (!isAsked) port2.postMessage(null);
    isAsked = true;
  }

  port1.onmessage = () => {
    const began = performance.now();
    owedMs = Math.min(owedMs + WORK_PER_PAUSE * (began - ended), MOST_MS);
    const draws = owedMs <= 0;
    isAsked = false;
    if (work(draws)) ask();
    ended = performance.now();
    owedMs = draws ? LEAST_MS : owedMs - (ended - began);
  };
  return ask;
}
