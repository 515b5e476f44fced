// A person's keys. They go to an invisible text field, since only a field gets
// what dead keys, an input method or a phone's keyboard compose.
//
// A key goes down and up in one go, and the browser does the repeating: a slow
// link then cannot make a key repeat. Only modifiers stay down.
import { toast } from "../api.js";
import { el } from "../dom.js";
import { keysymOf, keysyms } from "./keysyms.js";

/** Gives a phone's Backspace something to delete. */
const filler = "\u200b".repeat(8);
const maxPaste = 512 << 10;
const apple = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** @param {string} key */
const isCharacter = (key) => [...key].length === 1;

/**
 * The modifiers that the seat should see. AltGr and Option only pick a
 * character, and Command does what Control does in the seat.
 * @param {KeyboardEvent | MouseEvent} event
 */
function modifiersOf(event) {
  const picks = event.getModifierState("AltGraph") || (apple && event.altKey && "key" in event && isCharacter(event.key));
  const down = {
    Shift: event.shiftKey,
    Control: !picks && (event.ctrlKey || (apple && event.metaKey)),
    Alt: !picks && event.altKey,
    Meta: !apple && event.metaKey,
  };
  return new Set(Object.entries(down).filter(([, held]) => held).map(([name]) => keysyms[name]));
}

/**
 * @param {KeyboardEvent} event
 * @returns {number | undefined}
 */
function keysymOfKey({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  if (!isCharacter(key)) return ["Shift", "Control", "Alt", "Meta"].includes(key) ? undefined : keysyms[key];
  // On a Cyrillic or Greek layout, a shortcut goes by the key's place.
  const latin = (ctrlKey || metaKey) && !altKey && key > "\u00ff" && /^Key(.)$/.exec(code)?.[1];
  return keysymOf(latin ? (shiftKey ? latin : latin.toLowerCase()) : key);
}

export class Keyboard {
  field = el("textarea", {
    "aria-label": "The seat's keyboard. Shift+Escape leaves it.",
    autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false",
  });

  /** @type {Set<number>} */
  #down = new Set();
  /** What the field held when its text was last sent. */
  #sent = filler;
  /** The key of a paste, which waits for the browser to give the clipboard. */
  #pasteKey = 0;
  #copiedInSeat = false;
  #screen;
  #leave;

  /**
   * @param {import("./screen.js").Screen} screen
   * @param {() => void} leave
   */
  constructor(screen, leave) {
    this.#screen = screen;
    this.#leave = leave;
    screen.copied = () => (this.#copiedInSeat = true);
    this.field.addEventListener("keydown", (event) => this.#keyDown(event));
    this.field.addEventListener("keyup", (event) => {
      this.#finishPaste();
      this.followModifiers(event);
    });
    this.field.addEventListener("input", (event) => /** @type {InputEvent} */ (event).isComposing || this.#sendText());
    this.field.addEventListener("compositionend", () => this.#sendText());
    this.field.addEventListener("paste", (event) => this.#paste(event));
    this.field.addEventListener("focus", () => this.reset());
    this.field.addEventListener("blur", () => this.reset());
  }

  /** Lets go of all keys, and forgets what was typed. */
  reset() {
    this.#hold(new Set());
    this.#refill();
    this.#pasteKey = 0;
    this.#copiedInSeat = false;
  }

  /** @param {KeyboardEvent | MouseEvent} event */
  followModifiers(event) {
    this.#hold(modifiersOf(event));
  }

  /** @param {Set<number>} wanted */
  #hold(wanted) {
    for (const keysym of this.#down) if (!wanted.has(keysym)) this.#screen.input?.key(keysym, false);
    for (const keysym of wanted) if (!this.#down.has(keysym)) this.#screen.input?.key(keysym, true);
    this.#down = wanted;
  }

  /** @param {number} keysym */
  #tap(keysym) {
    this.#screen.input?.key(keysym, true);
    this.#screen.input?.key(keysym, false);
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    if (event.isComposing || event.keyCode === 229) return; // an input method has the key
    this.followModifiers(event);
    const keysym = keysymOfKey(event);
    if (!keysym) return;
    const pastes = this.#down.has(keysyms.Control) ? [..."vV"].map(keysymOf).includes(keysym) : event.shiftKey && event.key === "Insert";
    // What was copied in the seat since the focus came here is newer than the person's clipboard.
    if (pastes && !this.#copiedInSeat) {
      this.#pasteKey = keysym;
      return;
    }
    event.preventDefault();
    if (event.key === "Escape" && event.shiftKey) this.#leave();
    else this.#tap(keysym);
  }

  /** @param {ClipboardEvent} event */
  #paste(event) {
    const text = event.clipboardData?.getData("text/plain") ?? "";
    if (new Blob([text]).size > maxPaste) {
      event.preventDefault();
      this.#pasteKey = 0;
      toast(`The clipboard has over ${maxPaste >> 10} KiB. Copy it in as a file, with usher cp.`);
    } else if (this.#pasteKey) { // else it comes from a menu, lands in the field and is typed
      event.preventDefault();
      if (text) this.#screen.input?.clipboard(text);
      this.#finishPaste();
    }
  }

  #finishPaste() {
    if (this.#pasteKey) this.#tap(this.#pasteKey);
    this.#pasteKey = 0;
  }

  /** Types the difference in the field. It is not emptied each time, which would end a composition. */
  #sendText() {
    const [before, now] = [[...this.#sent], [...this.field.value]];
    let same = 0;
    while (same < before.length && before[same] === now[same]) same++;
    this.#hold(new Set());
    before.slice(same).forEach(() => this.#tap(keysyms.Backspace));
    for (const character of now.slice(same)) this.#tap(keysymOf(character));
    this.#sent = this.field.value;
    if (!this.#sent.startsWith(filler)) this.#refill();
  }

  #refill() {
    this.field.value = this.#sent = filler;
  }
}
