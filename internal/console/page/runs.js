// A seat's runs, and the replay of one.
import { complain, explain, get, path, request } from "./api.js";
import { button, clock, count, el, emptyState, Rows } from "./dom.js";
import { Player } from "./replay.js";
import { state } from "./state.js";
import { runPill } from "./steps.js";

/** @param {Run} run */
function runRow(run) {
  const facts = [clock(run.started), !run.running && count(run.calls, "call")].filter(Boolean).join(" · ");
  const link = el("a", { class: "row line", href: path`#seat=${run.seat}&run=${run.id}` },
    el("span", { class: "task" }, run.task || run.id), el("span", { class: "quiet small" }, facts), runPill(run));
  return { element: el("li", {}, link) };
}

/** @returns {View} */
export function runsView() {
  const rows = new Rows(el("ul"), (/** @type {Run} */ run) => `${run.id} ${run.running}`, runRow);
  const none = el("p", { class: "quiet inset" }, "No runs yet. Each can be replayed here, call by call.");
  return {
    element: el("section", { class: "card runs" }, el("h2", {}, "Runs"), rows.parent, none),
    update() {
      rows.show(state.runs.toReversed());
      none.hidden = state.runs.length > 0;
    },
  };
}

/** @param {string} id */
async function download(id) {
  const url = URL.createObjectURL(await (await request(path`runs/${id}/export`)).blob());
  el("a", { href: url, download: `${id}.html` }).click();
  URL.revokeObjectURL(url);
}

/**
 * @param {string} id
 * @returns {View}
 */
export function replayView(id) {
  const element = el("div", {}, emptyState("Loading the run"));
  /** @type {Promise<Player | void>} */
  const player = get(path`runs/${id}`).then((replay) => {
    const made = new Player(replay, button("Save as HTML", () => download(id).catch(complain)));
    element.replaceChildren(made.element);
    return made;
  }, (error) => element.replaceChildren(emptyState("This run cannot be shown", explain(error))));
  return { element, update() {}, close: () => player.then((made) => made?.close()) };
}
