// A film draws any frame of a run. Frames hold only what changed, so one is
// reached from the frame that shows, or from the last whole one before it.
import { el } from "./dom.js";

/** @param {Frame} frame */
function isWhole({ size, patches }) {
  return patches.some(({ box }) => box[2] === size[0] && box[3] === size[1]);
}

/** @param {string} base64 */
function decodePatch(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return createImageBitmap(new Blob([bytes], { type: "image/png" }));
}

export class Film {
  canvas = el("canvas", { role: "img", "aria-label": "The screen after this step" });
  #context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  #frames;
  #shown = -1;
  #wanted = -1;
  #drawing = Promise.resolve();

  /** @param {Frame[]} frames */
  constructor(frames) {
    this.#frames = frames;
    [this.canvas.width, this.canvas.height] = frames[0]?.size ?? [1280, 800];
  }

  /**
   * Of several requests in a row, only the last is drawn to its end.
   * @param {number} index
   */
  show(index) {
    this.#wanted = index;
    const draw = async () => {
      while (this.#wanted >= 0 && this.#shown !== this.#wanted) await this.#draw(this.#next());
    };
    return (this.#drawing = this.#drawing.then(draw, draw));
  }

  #next() {
    let index = this.#wanted;
    while (index > 0 && index !== this.#shown + 1 && !isWhole(this.#frames[index])) index--;
    return index;
  }

  /** @param {number} index */
  async #draw(index) {
    const { size, patches } = this.#frames[index];
    const images = await Promise.all(patches.map((patch) => decodePatch(patch.png)));
    if (this.canvas.width !== size[0] || this.canvas.height !== size[1]) [this.canvas.width, this.canvas.height] = size;
    images.forEach((image, i) => {
      this.#context.drawImage(image, patches[i].box[0], patches[i].box[1]);
      image.close();
    });
    this.#shown = index;
  }
}
