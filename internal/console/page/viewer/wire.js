// A WebSocket as a stream of bytes, in RFB's order: high byte first.

/**
 * @param {[bytes: 1 | 2 | 4, value: number][]} fields
 * @returns {Uint8Array<ArrayBuffer>}
 */
export function pack(...fields) {
  return Uint8Array.from(fields.flatMap(([bytes, value]) => [24, 16, 8, 0].slice(-bytes).map((shift) => value >>> shift)));
}

export class Wire {
  /** @type {Uint8Array[]} */
  #chunks = [];
  #wake = () => {};
  #sending = Promise.resolve();
  #socket;

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.#socket = socket;
    socket.onmessage = ({ data }) => {
      this.#chunks.push(new Uint8Array(data));
      this.#wake();
    };
    socket.onclose = () => this.#wake();
  }

  /** @param {number} length */
  async bytes(length) {
    const bytes = new Uint8Array(length);
    for (let have = 0; have < length; ) {
      while (!this.#chunks.length) await this.#more();
      const part = this.#chunks[0].subarray(0, length - have);
      bytes.set(part, have);
      have += part.length;
      this.#chunks[0] = this.#chunks[0].subarray(part.length);
      if (!this.#chunks[0].length) this.#chunks.shift();
    }
    return bytes;
  }

  /** @param {number} length */
  async view(length) {
    return new DataView((await this.bytes(length)).buffer);
  }

  async byte() {
    return (await this.bytes(1))[0];
  }

  /**
   * Messages leave in the order of these calls, even one that is still being made.
   * @param {BufferSource | Promise<BufferSource>} message
   */
  send(message) {
    this.#sending = this.#sending.then(() => message).then((data) => {
      if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
    });
  }

  close() {
    this.#socket.close();
  }

  #more() {
    if (this.#socket.readyState === WebSocket.CLOSED) throw new Error("the connection has ended");
    return new Promise((resolve) => (this.#wake = () => resolve(undefined)));
  }
}
