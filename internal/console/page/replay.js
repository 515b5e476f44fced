// The replay of a run, in the console and in an exported file.
import { button, clock, count, el, emptyState, setText } from "./dom.js";
import { Film } from "./film.js";
import { duration, paired, runPill, stepLine } from "./steps.js";

const noFrames = "No screens were kept for this run: replay was off for its seat, or they have expired.";

/**
 * Gives each step the frame to show, and a caption that says which it is.
 * @param {Step[]} steps
 * @param {Frame[]} frames
 */
function scenesOf(steps, frames) {
  let frame = -1;
  let caption = frames.length ? "Screens start after the first call that acts." : noFrames;
  return steps.map((step, index) => {
    if (step.frame === undefined) return { step, frame, caption };
    frame = step.frame;
    caption = `This step has no screen of its own. This is the one after step ${index + 1}.`;
    return { step, frame, caption: "The screen after this call." };
  });
}

/**
 * @param {Replay} replay
 * @param {HTMLElement[]} actions
 */
function replayHeading({ run, steps }, actions) {
  const took = run.ended && duration(Date.parse(run.ended) - Date.parse(run.started));
  const cut = steps[0]?.kind !== "run" && "its earliest steps are left out";
  const facts = [`seat ${run.seat}`, run.model, clock(run.started), count(run.calls, "call"), took, cut];
  return el("div", { class: "heading" },
    el("div", { class: "title" }, el("h1", {}, run.task || run.id), el("p", { class: "quiet" }, facts.filter(Boolean).join(" · "))),
    runPill(run), ...actions);
}

export class Player {
  #at = 0;
  #scenes;
  #film;
  #rows;
  #blank = el("div", { class: "blank" });
  #caption = el("p", { class: "quiet caption" });
  #position = el("output", { class: "quiet" });
  #reply = el("div", { class: "card reply", role: "region", "aria-label": "This step and its reply", "aria-live": "polite", tabindex: "0" });
  #slider = el("input", { type: "range", min: "1", "aria-label": "Step" });

  /**
   * @param {Replay} replay
   * @param {HTMLElement[]} actions
   */
  constructor(replay, ...actions) {
    this.#scenes = scenesOf(paired(replay.steps), replay.frames);
    this.#film = new Film(replay.frames);
    this.#rows = this.#scenes.map(({ step }, index) => {
      const row = button("", () => this.#go(index), { class: "row" });
      row.append(stepLine(step));
      return row;
    });
    this.#slider.max = String(this.#scenes.length);
    this.#slider.addEventListener("input", () => this.#go(this.#slider.valueAsNumber - 1));
    this.element = el("div", { class: "replay" }, replayHeading(replay, actions),
      this.#scenes.length ? this.#layout() : emptyState("Nothing to show", "The ledger has no steps of this run."));
    document.addEventListener("keydown", this.#key);
    this.#go(0);
  }

  close() {
    document.removeEventListener("keydown", this.#key);
  }

  #layout() {
    return el("div", { class: "columns" },
      el("section", { class: "stack", "aria-label": "The screen" },
        el("div", { class: "film" }, this.#film.canvas, this.#blank),
        el("div", { class: "transport" },
          button("Back", () => this.#go(this.#at - 1)), button("Next", () => this.#go(this.#at + 1), { class: "primary" }),
          this.#slider, this.#position),
        this.#caption),
      el("div", { class: "stack side" }, this.#reply,
        el("section", { class: "card story" }, el("h2", {}, "Steps"),
          el("ol", { class: "steps" }, ...this.#rows.map((row) => el("li", {}, row))))));
  }

  /** @param {KeyboardEvent} event */
  #key = (event) => {
    const to = { ArrowLeft: this.#at - 1, ArrowRight: this.#at + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#go(to);
  };

  /** @param {number} index */
  #go(index) {
    if (!this.#scenes.length) return;
    this.#rows[this.#at].removeAttribute("aria-current");
    this.#at = Math.max(0, Math.min(index, this.#scenes.length - 1));
    const { step, frame, caption } = this.#scenes[this.#at];
    this.#mark(this.#rows[this.#at]);
    this.#slider.valueAsNumber = this.#at + 1;
    setText(this.#position, `${this.#at + 1} of ${this.#scenes.length}`);
    setText(this.#blank, caption);
    setText(this.#caption, frame < 0 ? "" : caption);
    this.#blank.hidden = frame >= 0;
    this.#reply.replaceChildren(stepLine(step), step.detail ? el("pre", {}, step.detail) : "");
    this.#film.show(frame).catch(() => setText(this.#caption, "This screen is damaged, and cannot be shown."));
  }

  /**
   * Scrolls the list alone: on a phone, scrollIntoView would move the screen out of sight.
   * @param {HTMLElement} row
   */
  #mark(row) {
    row.setAttribute("aria-current", "step");
    const list = row.closest("ol");
    if (list) list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
  }
}
