// The calls as they happen, newest last.
import { el, Rows } from "./dom.js";
import { state } from "./state.js";
import { paired, stepLine } from "./steps.js";

/** @param {Step} step */
function streamRow(step) {
  const seat = state.scope ? undefined : state.seats.find(({ id }) => id === step.seat)?.name;
  const line = stepLine(step, seat);
  const row = step.detail
    ? el("details", {}, el("summary", { class: "row" }, line), el("pre", {}, step.detail))
    : el("div", { class: "row" }, line);
  return { element: el("li", { title: new Date(step.time).toLocaleString() }, row) };
}

/**
 * @param {HTMLElement[]} footer
 * @returns {View}
 */
export function streamView(...footer) {
  const list = el("ol", { class: "steps", tabindex: "0", "aria-label": "Calls" });
  const rows = new Rows(list, (/** @type {Step} */ step) => step.seq, streamRow);
  const none = el("p", { class: "quiet inset" }, "No calls yet. Each thing that an agent does shows here.");
  let following = true;
  const keepUp = () => {
    if (following) list.scrollTop = list.scrollHeight;
  };
  let top = 0;
  list.addEventListener("scroll", () => {
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 24;
    following = atEnd || (following && list.scrollTop >= top);
    top = list.scrollTop;
  });
  return {
    element: el("section", { class: "card stream" }, el("h2", {}, "Activity"), none, list, ...footer),
    update() {
      none.hidden = state.steps.length > 0;
      rows.show(paired(state.steps));
      keepUp();
    },
  };
}
