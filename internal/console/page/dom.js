// Elements are made here and nowhere else, and a string always becomes text that cannot reorder its line.

/** Controls, but for line ends and tabs, and what moves other text. */
const disruptive = /((?![\n\r\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}])/u;

/**
 * Text with some characters spelled out, as U+202E.
 * @param {string} text
 * @param {RegExp} which captures one character
 * @returns {(Node | string)[]}
 */
export function spelled(text, which = disruptive) {
  const spell = (/** @type {string} */ char) => `U+${(char.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(which).map((part, i) => (i % 2 ? el("mark", { class: "unseen" }, spell(part)) : part));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  // One at a time, as a text can have more parts than a call can have arguments.
  for (const part of children.flatMap((child) => (typeof child === "string" ? spelled(child) : child))) element.append(part);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {() => unknown} press
 * @param {Record<string, string>} attributes
 */
export function button(label, press, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", press);
  return element;
}

/**
 * Leaves equal text alone, which keeps a selection, and a screen reader quiet.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  const { textContent, childNodes } = el("span", {}, text);
  if (element.textContent !== textContent) element.replaceChildren(...childNodes);
}

/**
 * @param {string} title
 * @param {(Node | string)[]} advice
 */
export function emptyState(title, ...advice) {
  return el("div", { class: "empty" }, el("strong", {}, title), el("p", {}, ...advice));
}

/**
 * A time of today, or a date and a time.
 * @param {string} time
 */
export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: today ? undefined : "medium", timeStyle: "short" });
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * Keeps a child for each item of a list. A child lasts as long as its key, and
 * with it the focus, a draft or a connection.
 * @template Item
 */
export class Rows {
  /** @type {Map<string | number, {element: HTMLElement, update?(item: Item): void, close?(): void}>} */
  #rows = new Map();

  /**
   * @param {HTMLElement} parent
   * @param {(item: Item) => string | number} key
   * @param {(item: Item) => {element: HTMLElement, update?(item: Item): void, close?(): void}} make
   */
  constructor(parent, key, make) {
    this.parent = parent;
    this.key = key;
    this.make = make;
  }

  /** @param {Item[]} items */
  show(items) {
    const wanted = new Set(items.map(this.key));
    for (const [key, row] of this.#rows) {
      if (wanted.has(key)) continue;
      row.close?.();
      row.element.remove();
      this.#rows.delete(key);
    }
    let next = this.parent.firstChild;
    for (const item of items) {
      const row = this.#rows.get(this.key(item)) ?? this.make(item);
      this.#rows.set(this.key(item), row);
      row.update?.(item);
      if (row.element === next) next = next.nextSibling;
      else this.parent.insertBefore(row.element, next);
    }
  }
}
