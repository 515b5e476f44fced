// A person's mouse, wheel and finger. A tap clicks and a swipe scrolls. A finger
// that rests first drags, or clicks the right button if it does not move.

const buttons = { left: 1, middle: 2, right: 4, up: 8, down: 16, west: 32, east: 64 };
/** How far a wheel and a finger go for one click of the wheel, in CSS pixels. */
const wheelStep = 100;
const swipeStep = 16;
const restMs = 500;
const wobble = 8;

export class Pointer {
  /** @type {[number, number]} */
  #point = [0, 0];
  #buttons = 0;
  #scrolled = [0, 0];
  /** @type {{start: PointerEvent, last: PointerEvent, gesture?: "drag" | "swipe"} | undefined} */
  #touch;
  #screen;
  #keyboard;

  /**
   * @param {import("./screen.js").Screen} screen
   * @param {import("./keyboard.js").Keyboard} keyboard
   */
  constructor(screen, keyboard) {
    this.#screen = screen;
    this.#keyboard = keyboard;
    const { canvas } = screen;
    for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerup"])) {
      canvas.addEventListener(type, (event) => {
        if (!screen.held) return;
        if (event.pointerType === "touch") this.#finger(event);
        else this.#mouse(event);
      });
    }
    canvas.addEventListener("lostpointercapture", () => this.reset());
    canvas.addEventListener("wheel", (event) => screen.held && this.#wheel(event), { passive: false });
    for (const type of ["mousedown", "contextmenu"]) canvas.addEventListener(type, (event) => screen.held && event.preventDefault());
  }

  /** Lets go of all buttons. */
  reset() {
    this.#touch = undefined;
    if (this.#buttons) this.#press(0);
  }

  /** @param {MouseEvent} event */
  #aim({ clientX, clientY }) {
    const { canvas } = this.#screen;
    const box = canvas.getBoundingClientRect();
    /** @type {(share: number, size: number) => number} */
    const pixel = (share, size) => Math.max(0, Math.min(Math.floor(share * size), size - 1));
    this.#point = [pixel((clientX - box.left) / box.width, canvas.width), pixel((clientY - box.top) / box.height, canvas.height)];
  }

  /** @param {number} held */
  #press(held) {
    this.#buttons = held;
    this.#screen.input?.pointer(this.#point, held);
  }

  /** @param {number} button */
  #click(button) {
    this.#press(this.#buttons | button);
    this.#press(this.#buttons & ~button);
  }

  /** @param {PointerEvent} event */
  #mouse(event) {
    const { canvas } = this.#screen;
    if (event.type === "pointerdown") {
      canvas.setPointerCapture(event.pointerId);
      this.#keyboard.field.focus({ preventScroll: true });
      this.#keyboard.followModifiers(event);
    }
    // A button that went down elsewhere on the page is not the seat's.
    const down = canvas.hasPointerCapture(event.pointerId) ? event.buttons : 0;
    this.#aim(event);
    this.#press((down & 1 && buttons.left) | (down & 2 && buttons.right) | (down & 4 && buttons.middle));
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? wheelStep : 3;
    this.#aim(event);
    this.#scroll([event.deltaX / unit, event.deltaY / unit]);
  }

  /** @param {number[]} clicks across and down; what is less than a click adds up */
  #scroll(clicks) {
    [[buttons.west, buttons.east], [buttons.up, buttons.down]].forEach(([back, on], axis) => {
      const sum = this.#scrolled[axis] + clicks[axis];
      for (let n = Math.abs(Math.trunc(sum)); n > 0; n--) this.#click(sum < 0 ? back : on);
      this.#scrolled[axis] = sum % 1;
    });
  }

  /** @param {PointerEvent} event */
  #finger(event) {
    if (!event.isPrimary) return this.reset(); // two fingers zoom the page
    if (event.type === "pointerdown") {
      this.#touch = { start: event, last: event };
      this.#aim(event);
      return this.#press(0);
    }
    const touch = this.#touch;
    if (!touch) return;
    const rested = event.timeStamp - touch.start.timeStamp > restMs;
    if (event.type === "pointerup") {
      if (!touch.gesture) this.#click(rested ? buttons.right : buttons.left);
      return this.reset();
    }
    if (!touch.gesture && Math.hypot(event.clientX - touch.start.clientX, event.clientY - touch.start.clientY) > wobble) {
      touch.gesture = rested ? "drag" : "swipe";
      if (rested) this.#press(buttons.left);
    }
    if (touch.gesture === "drag") {
      this.#aim(event);
      this.#press(buttons.left);
    } else if (touch.gesture === "swipe") {
      this.#scroll([(touch.last.clientX - event.clientX) / swipeStep, (touch.last.clientY - event.clientY) / swipeStep]);
    }
    touch.last = event;
  }
}
