// Words that a person sends.
import { el } from "./dom.js";

/** Said wherever a seat can be taken, and while it is held. */
export const exposure = "Programs running in the seat can still see what you type.";

/**
 * A line of text with its button. The text stays until it has been sent.
 * @param {{label: string, action: string, optional?: boolean, primary?: boolean}} options
 * @param {(text: string) => Promise<boolean>} send
 */
export function textForm({ label, action, optional, primary }, send) {
  const input = el("input", { type: "text", "aria-label": label, placeholder: label, autocomplete: "off" });
  input.required = !optional;
  const form = el("form", { class: "line" }, input, el("button", { class: primary ? "primary" : "" }, action));
  let sending = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    if (await send(input.value)) form.reset();
    sending = false;
  });
  return { form, input };
}
