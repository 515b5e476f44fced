// All seats at a glance.
import { path } from "./api.js";
import { count, el, emptyState, Rows, setText } from "./dom.js";
import { inboxView } from "./inbox.js";
import { runningIn, state, statusOf } from "./state.js";
import { streamView } from "./stream.js";
import { Screen } from "./viewer/screen.js";

const thumbnailPauseMs = 1000;

/** @param {Seat} seat */
function tile({ name, size }) {
  const screen = new Screen(name, size, { pauseMs: thumbnailPauseMs });
  const status = el("span");
  const doing = el("p", { class: "quiet" });
  const element = el("a", { class: "card tile", href: path`#seat=${name}` },
    el("div", { class: "thumbnail" }, screen.canvas), el("div", { class: "line" }, el("h2", {}, name), status), doing);
  return {
    element,
    /** @param {Seat} seat */
    update(seat) {
      const [words, tone] = statusOf(seat);
      setText(status, words);
      status.className = `pill ${tone}`;
      setText(doing, runningIn(seat)?.task ?? (seat.windows ? count(seat.windows, "window") : "No windows"));
    },
    close: () => screen.close(),
  };
}

/** @returns {View} */
export function gridView() {
  const tiles = new Rows(el("div", { class: "grid" }), (/** @type {Seat} */ seat) => seat.id, tile);
  const total = el("p", { class: "quiet" });
  const none = emptyState("No seats yet", "Give an agent a task with ", el("code", {}, "usher run"), ", and its screen shows here.");
  const inbox = inboxView();
  const stream = streamView();
  return {
    element: el("div", {},
      el("div", { class: "heading" }, el("div", { class: "title" }, el("h1", {}, "Seats"), total)),
      el("div", { class: "columns live" },
        el("div", {}, tiles.parent, none), el("aside", { class: "stack side" }, inbox.element, stream.element))),
    update() {
      tiles.show(state.seats);
      none.hidden = state.seats.length > 0;
      setText(total, none.hidden ? `${count(state.seats.length, "seat")}, ${state.seats.filter(runningIn).length} at work` : "");
      inbox.update();
      stream.update();
    },
    close: () => tiles.show([]),
  };
}
