// From the names that browsers give keys to X11's keysyms.

/** @type {Record<string, number>} */
export const keysyms = {
  Backspace: 0xff08, Tab: 0xff09, Enter: 0xff0d, Pause: 0xff13, Escape: 0xff1b,
  Home: 0xff50, ArrowLeft: 0xff51, ArrowUp: 0xff52, ArrowRight: 0xff53, ArrowDown: 0xff54,
  PageUp: 0xff55, PageDown: 0xff56, End: 0xff57, Insert: 0xff63, ContextMenu: 0xff67, Delete: 0xffff,
  Shift: 0xffe1, Control: 0xffe3, Alt: 0xffe9, Meta: 0xffeb,
};
for (let n = 1; n <= 24; n++) keysyms[`F${n}`] = 0xffbd + n;

/** @param {string} character */
export function keysymOf(character) {
  const code = character.codePointAt(0) ?? 0;
  if (character === "\n") return keysyms.Enter;
  if (character === "\t") return keysyms.Tab;
  return code < 0x100 ? code : 0x01000000 + code;
}
