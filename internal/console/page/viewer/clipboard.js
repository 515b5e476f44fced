// The messages of RFB's extended clipboard, which is in UTF-8.
import { pack } from "./wire.js";

const text = 1;
export const actions = { caps: 1 << 24, notify: 1 << 27, provide: 1 << 28 };

/**
 * @param {number} flags
 * @param {BlobPart} payload
 */
function clipboardMessage(flags, payload) {
  const body = new Blob([pack([4, flags]), payload]);
  return new Blob([pack([1, 6], [1, 0], [2, 0], [4, -body.size]), body]).arrayBuffer();
}

/** Asks to hear that the seat's clipboard changed, but for none of its contents. */
export function capabilities() {
  return clipboardMessage(actions.caps | actions.notify | text, pack([4, 0]));
}

/** @param {string} contents */
export async function provide(contents) {
  const utf8 = new Blob([contents.replace(/\r?\n/g, "\r\n"), "\0"]);
  const deflated = new Blob([pack([4, utf8.size]), utf8]).stream().pipeThrough(new CompressionStream("deflate"));
  return clipboardMessage(actions.provide | text, await new Response(deflated).blob());
}
