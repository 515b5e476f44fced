// One seat: its screen, who has it, and what its agent does.
import { command, path } from "./api.js";
import { button, clock, el, Rows, setText } from "./dom.js";
import { exposure, textForm } from "./forms.js";
import { inboxView } from "./inbox.js";
import { runsView } from "./runs.js";
import { Stage } from "./stage.js";
import { runningIn, seatNamed, state, statusOf } from "./state.js";
import { streamView } from "./stream.js";

/** @type {Record<string, string>} */
const ways = { cli: "in a terminal", console: "in the console", vnc: "in a VNC viewer" };

/** The titles of the seat's windows, as the agent was last told them. */
function windowsView() {
  const chips = new Rows(el("ul", { class: "windows", "aria-label": "Windows" }),
    (/** @type {string} */ title) => title, (title) => ({ element: el("li", { title }, title) }));
  return {
    element: chips.parent,
    /** @param {Seat} seat */
    update(seat) {
      const windows = (seat.windows && state.steps.findLast((step) => step.windows)?.windows) || [];
      chips.show([...new Set(windows.map(({ title, app }) => title || app))]);
    },
  };
}

/** Taking the seat and handing it back. */
class Controls {
  #holder = el("strong");
  #wasHeld = false;
  #take;
  #note;
  #free;
  #held;
  #focusScreen;

  /**
   * @param {string} name
   * @param {() => void} focusScreen
   */
  constructor(name, focusScreen) {
    this.#focusScreen = focusScreen;
    this.#take = button("Take the seat", () => command(path`seats/${name}/take`), { class: "primary" });
    const { form, input } = textForm({ label: "A note, if you like", action: "Release", optional: true, primary: true },
      (text) => command(path`seats/${name}/release`, { text }));
    this.#note = input;
    this.#free = el("div", { class: "card control" },
      el("p", {}, el("strong", {}, "You are watching."), el("span", { class: "quiet" }, `Taking the seat pauses its agent. ${exposure}`)),
      this.#take);
    this.#held = el("div", { class: "card control held" },
      el("p", {}, this.#holder, el("span", {}, `The agent waits, and does not see your keys. ${exposure}`),
        el("span", { class: "for-keys" }, el("kbd", {}, "Shift+Esc"), " moves the focus out of the screen.")),
      button("Keyboard", focusScreen, { class: "for-touch" }), form);
    this.element = el("div", { "aria-live": "polite" }, this.#free, this.#held);
  }

  focusNote() {
    this.#note.focus();
  }

  /**
   * The focus follows a change of hands, unless the person is busy elsewhere.
   * @param {Seat} seat
   * @param {Element | null} focused what had the focus before this change
   */
  update({ held }, focused) {
    this.#free.hidden = Boolean(held);
    this.#held.hidden = !held;
    if (held) setText(this.#holder, `Taken by ${held.by} ${ways[held.via] ?? ""} at ${clock(held.since)}.`);
    if (Boolean(held) === this.#wasHeld) return;
    this.#wasHeld = Boolean(held);
    if (held && focused?.matches("button")) this.#focusScreen();
    // Not the button that takes the seat: the next Space meant for the screen would press it.
    if (!held && focused?.closest(".control, .stage")) this.element.closest("main")?.focus({ preventScroll: true });
  }
}

/**
 * @param {Seat} first
 * @returns {View}
 */
export function seatView(first) {
  const { name } = first;
  const stage = new Stage(first, () => controls.focusNote());
  /** @type {Controls} */
  const controls = new Controls(name, () => stage.keyboard.field.focus({ preventScroll: true }));
  const say = textForm({ label: "Say something to the agent", action: "Say" }, (text) => command(path`seats/${name}/say`, { text }));
  const [windows, inbox, stream, runs] = [windowsView(), inboxView(), streamView(say.form), runsView()];
  const status = el("span");
  const task = el("p", { class: "quiet" });
  const stop = button("Stop the run", () => {
    const run = runningIn(first);
    if (run) command(path`runs/${run.id}/stop`);
  }, { class: "danger" });
  return {
    element: el("div", {},
      el("div", { class: "heading" }, el("div", { class: "title" }, el("h1", {}, name), task), status, stop),
      el("div", { class: "columns live" },
        el("div", { class: "stack" }, el("div", { class: "card monitor" }, windows.element, stage.element), controls.element),
        el("aside", { class: "stack side" }, inbox.element, stream.element), runs.element)),
    update() {
      const seat = seatNamed(name) ?? first;
      const focused = document.activeElement;
      const [words, tone] = statusOf(seat);
      setText(status, words);
      status.className = `pill ${tone}`;
      setText(task, runningIn(seat)?.task ?? "No run is under way");
      stop.hidden = !runningIn(seat);
      stage.update(seat, Boolean(seat.held) && state.link === "live");
      controls.update(seat, focused);
      windows.update(seat);
      for (const part of [inbox, stream, runs]) part.update();
    },
    close: () => stage.close(),
  };
}
