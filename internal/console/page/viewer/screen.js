// A canvas that shows a seat. It is connected only while somebody can see it,
// so that a seat which nobody watches costs nothing.
import { openSocket, path } from "../api.js";
import { el } from "../dom.js";
import { RFB } from "./rfb.js";

const retryMs = 1000;

export class Screen {
  /** Input is sent only while this is set: to the server, a key or a button takes the seat. */
  held = false;
  /** Called when the seat's clipboard changes. */
  copied = () => {};

  /** @type {RFB | undefined} */
  #rfb;
  #inView = false;
  #route;
  #pauseMs;
  #observer = new IntersectionObserver((entries) => {
    this.#inView = entries[entries.length - 1].isIntersecting;
    this.#adjust();
  });

  /**
   * @param {string} seat
   * @param {[number, number]} size
   * @param {{control?: boolean, pauseMs?: number}} options
   */
  constructor(seat, [width, height], { control = false, pauseMs = 0 }) {
    this.canvas = Object.assign(el("canvas", { role: "img", "aria-label": `The screen of ${seat}` }), { width, height });
    this.#route = path`rfb/${seat}` + (control ? "?control" : "");
    this.#pauseMs = pauseMs;
    this.#observer.observe(this.canvas);
    document.addEventListener("visibilitychange", this.#adjust);
  }

  /** Where a person's input goes, if it may go anywhere. */
  get input() {
    return this.held && this.#rfb?.ready ? this.#rfb : undefined;
  }

  close() {
    this.#observer.disconnect();
    document.removeEventListener("visibilitychange", this.#adjust);
    this.#inView = this.held = false;
    this.#adjust();
  }

  #adjust = () => {
    // A person who fetches a password from another tab must be able to type at once.
    if (!this.held && (document.hidden || !this.#inView)) this.#rfb?.close();
    else if (!this.#rfb) this.#connect();
  };

  #connect() {
    const started = Date.now();
    this.#rfb = new RFB(openSocket(this.#route), this.canvas, { pauseMs: this.#pauseMs, copied: () => this.copied() });
    this.#rfb.run().catch(() => setTimeout(() => {
      this.#rfb = undefined;
      this.#adjust();
    }, started + retryMs - Date.now()));
  }
}
