// An RFB 3.8 viewer for Usher's own server, which sends it fills and PNGs.
import { el } from "../dom.js";
import { actions, capabilities, provide } from "./clipboard.js";
import { pack, Wire } from "./wire.js";

const encodings = { tightPNG: -260, desktopSize: -223, cursor: -239, extendedClipboard: 0xc0a1e5ce };
const tight = { fill: 8, png: 10 };

/** 32 bits of true colour, laid out as in a canvas. */
const setPixelFormat = pack([4, 0], [1, 32], [1, 24], [1, 0], [1, 1], [2, 255], [2, 255], [2, 255], [1, 0], [1, 8], [1, 16], [1, 0], [2, 0]);
const setEncodings = pack([1, 2], [1, 0], [2, Object.keys(encodings).length],
  ...Object.values(encodings).map((number) => /** @type {[4, number]} */ ([4, number])));

/** One connection. */
export class RFB {
  #wire;
  #canvas;
  #context;
  /** Whether a key or a button has been sent. */
  #used = false;

  /**
   * @param {WebSocket} socket
   * @param {HTMLCanvasElement} canvas
   * @param {{pauseMs: number, copied(): void}} options the pause after each update, and
   * what to call when the seat's clipboard changes
   */
  constructor(socket, canvas, options) {
    this.#wire = new Wire(socket);
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.options = options;
    /** Whether input may be sent. */
    this.ready = false;
  }

  /** Draws the screen until the connection ends, and then throws. */
  async run() {
    try {
      await this.#greet();
      this.ready = true;
      this.#ask(false);
      for (;;) await this.#message();
    } finally {
      this.close();
    }
  }

  close() {
    this.ready = false;
    this.#wire.close();
  }

  /**
   * @param {number} keysym
   * @param {boolean} down
   */
  key(keysym, down) {
    this.#used = true;
    this.#wire.send(pack([1, 4], [1, Number(down)], [2, 0], [4, keysym]));
  }

  /**
   * @param {[number, number]} point
   * @param {number} buttons
   */
  pointer([x, y], buttons) {
    this.#used ||= buttons !== 0;
    this.#wire.send(pack([1, 5], [1, buttons], [2, x], [2, y]));
  }

  /** @param {string} text */
  clipboard(text) {
    this.#wire.send(provide(text));
  }

  async #greet() {
    const wire = this.#wire;
    await wire.bytes(12);
    wire.send(new TextEncoder().encode("RFB 003.008\n"));
    await wire.bytes(await wire.byte());
    wire.send(pack([1, 1])); // no password: the token has been checked
    if ((await wire.view(4)).getUint32(0) !== 0) throw new Error("the server refused the viewer");
    wire.send(pack([1, 1])); // shared with other viewers
    const init = await wire.view(24);
    await wire.bytes(init.getUint32(20));
    this.#resize(init.getUint16(0), init.getUint16(2));
    wire.send(setPixelFormat);
    wire.send(setEncodings);
  }

  /** @param {boolean} incremental */
  #ask(incremental) {
    this.#wire.send(pack([1, 3], [1, Number(incremental)], [4, 0], [2, this.#canvas.width], [2, this.#canvas.height]));
  }

  async #message() {
    const type = await this.#wire.byte();
    if (type === 0) await this.#update();
    else if (type === 3) await this.#cutText();
    else throw new Error(`the server sent a message of type ${type}`);
  }

  // The rectangles are decoded side by side, and drawn at once.
  async #update() {
    const { width, height } = this.#canvas;
    const painters = [];
    for (let left = (await this.#wire.view(3)).getUint16(1); left > 0; left--) painters.push(await this.#rectangle());
    const images = await Promise.all(painters.map((painter) => painter.image));
    painters.forEach((painter, i) => painter.paint(images[i]));
    const sameSize = width === this.#canvas.width && height === this.#canvas.height;
    if (this.options.pauseMs && sameSize) setTimeout(() => this.#ask(true), this.options.pauseMs);
    else this.#ask(sameSize);
  }

  /** @returns {Promise<{image?: Promise<ImageBitmap>, paint(image?: ImageBitmap): void}>} */
  async #rectangle() {
    const header = await this.#wire.view(12);
    const [x, y, width, height] = [0, 2, 4, 6].map((offset) => header.getUint16(offset));
    const encoding = header.getInt32(8);
    if (encoding === encodings.desktopSize) return { paint: () => this.#resize(width, height) };
    if (encoding === encodings.cursor) {
      const cursor = await this.#cursor([x, y, width, height]);
      return { paint: () => this.#canvas.style.setProperty("--cursor", cursor) };
    }
    const kind = encoding === encodings.tightPNG && (await this.#wire.byte()) >> 4;
    if (kind === tight.fill) {
      const fillStyle = `rgb(${(await this.#wire.bytes(3)).join()})`;
      return { paint: () => Object.assign(this.#context, { fillStyle }).fillRect(x, y, width, height) };
    }
    if (kind !== tight.png) throw new Error(`the server sent a rectangle in encoding ${encoding}`);
    const png = new Blob([await this.#wire.bytes(await this.#compactLength())], { type: "image/png" });
    return {
      image: createImageBitmap(png),
      paint: (/** @type {ImageBitmap} */ image) => {
        this.#context.drawImage(image, x, y);
        image.close();
      },
    };
  }

  async #compactLength() {
    let length = 0;
    for (const shift of [0, 7]) {
      const byte = await this.#wire.byte();
      length |= (byte & 0x7f) << shift;
      if (byte < 0x80) return length;
    }
    return length | ((await this.#wire.byte()) << 14);
  }

  /**
   * Reads a cursor's shape, and returns it in CSS.
   * @param {Box} box its hot spot and its size
   */
  async #cursor([x, y, width, height]) {
    if (!width || !height) return "default"; // a person must always find the pointer
    const stride = Math.ceil(width / 8);
    const pixels = await this.#wire.bytes(width * height * 4);
    const mask = await this.#wire.bytes(stride * height);
    for (let i = 0; i < width * height; i++) {
      const [column, row] = [i % width, Math.floor(i / width)];
      pixels[i * 4 + 3] = mask[row * stride + (column >> 3)] & (0x80 >> (column & 7)) ? 255 : 0;
    }
    const shape = Object.assign(el("canvas"), { width, height });
    shape.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width), 0, 0);
    return `url(${shape.toDataURL()}) ${x} ${y}, default`;
  }

  async #cutText() {
    const length = (await this.#wire.view(7)).getInt32(3);
    const body = await this.#wire.view(Math.abs(length));
    if (length < 0 && body.getUint32(0) & actions.caps) this.#wire.send(capabilities());
    else if (this.#used) this.options.copied(); // before that, it is old news
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  #resize(width, height) {
    if (width !== this.#canvas.width || height !== this.#canvas.height) Object.assign(this.#canvas, { width, height });
  }
}
