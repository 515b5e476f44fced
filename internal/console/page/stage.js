// One seat's screen, large: with the agent's aim drawn over it, or under a person's hands.
import { el, setText } from "./dom.js";
import { Keyboard } from "./viewer/keyboard.js";
import { Pointer } from "./viewer/pointer.js";
import { Screen } from "./viewer/screen.js";

export class Stage {
  #target = el("div", { class: "target" });
  #deed = el("span");
  #arrow = el("div", { class: "arrow" }, this.#deed);
  #screen;
  #pointer;

  /**
   * @param {Seat} seat
   * @param {() => void} leave moves the focus out of the screen
   */
  constructor(seat, leave) {
    this.#screen = new Screen(seat.name, seat.size, { control: true });
    this.keyboard = new Keyboard(this.#screen, leave);
    this.#pointer = new Pointer(this.#screen, this.keyboard);
    this.element = el("div", { class: "stage" }, this.#screen.canvas, this.keyboard.field,
      el("div", { class: "aim", "aria-hidden": "true" }, this.#target, this.#arrow));
  }

  /**
   * @param {Seat} seat
   * @param {boolean} held whether the seat is known to be held right now
   */
  update(seat, held) {
    this.element.style.setProperty("--shape", String(seat.size[0] / seat.size[1]));
    this.element.classList.toggle("held", held);
    this.#drawAim(seat, held);
    if (held !== this.#screen.held) {
      this.keyboard.reset();
      this.#pointer.reset();
    }
    this.#screen.held = held;
    this.keyboard.field.hidden = !held;
  }

  close() {
    this.#screen.close();
  }

  /**
   * @param {Seat} seat
   * @param {boolean} held
   */
  #drawAim({ activity, size: [width, height] }, held) {
    this.#arrow.hidden = held || !activity;
    this.#target.hidden = held || !activity?.box;
    if (!activity) return;
    /** @type {(x: number, y: number) => string[]} */
    const share = (x, y) => [`${(100 * x) / width}%`, `${(100 * y) / height}%`];
    const [x, y] = activity.pointer;
    [this.#arrow.style.left, this.#arrow.style.top] = share(x, y);
    this.#arrow.classList.toggle("east", x > width / 2);
    this.#arrow.classList.toggle("south", y > height * 0.8);
    setText(this.#deed, [activity.do, activity.target].filter(Boolean).join(" · "));
    if (!activity.box) return;
    const { style } = this.#target;
    [style.left, style.top] = share(activity.box[0], activity.box[1]);
    [style.width, style.height] = share(activity.box[2], activity.box[3]);
  }
}
