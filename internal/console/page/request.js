// The parts of a request's card.
import { command, path } from "./api.js";
import { clock, el, spelled } from "./dom.js";

/** @type {(item: InboxItem, status: string, answer: string) => Promise<boolean>} */
export const decide = (item, status, answer) => command(path`inbox/${item.id}`, { status, answer, hash: item.hash });

/**
 * A button that ignores the second half of a double click, by when another request may lie under the pointer.
 * @param {string} label
 * @param {() => unknown} press
 * @param {Record<string, string>} attributes
 */
export function approval(label, press, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", (event) => event.detail > 1 || press());
  return element;
}

/** What moves other text or has no shape, but for line breaks and tabs. */
const unseen = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/**
 * Text for an approval, in which what has no shape is spelled out too.
 * @param {string} text
 */
export const visible = (text) => spelled(text, unseen);

/**
 * Labels and their values. One with no value is left out.
 * @param {[label: string, value?: string][]} pairs
 */
export function facts(...pairs) {
  return el("dl", { class: "terms" }, ...pairs.flatMap(([label, value]) => (value ? [el("dt", {}, label), el("dd", {}, ...visible(value))] : [])));
}

/** @type {(item: InboxItem, ...parts: HTMLElement[]) => HTMLElement} */
export const bareCard = (item, ...parts) => el("li", { class: "request stack" },
  el("p", { class: "quiet" }, el("a", { href: path`#seat=${item.seat}` }, item.seat), ` asks for ${item.for} · ${clock(item.created)}`), ...parts);

/**
 * A card that starts with the agent's words.
 * @type {(item: InboxItem, ...controls: HTMLElement[]) => HTMLElement}
 */
export const card = (item, ...controls) => bareCard(item, el("p", { class: "reason" }, ...visible(item.text)), ...controls);
