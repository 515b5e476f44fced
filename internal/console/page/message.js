// A mail or a webhook, until it has been sent or dropped.
import { command, path } from "./api.js";
import { button, el, setText } from "./dom.js";
import { approval, bareCard, decide, facts, visible } from "./request.js";

/** @param {InboxItem} item */
export function messageCard(item) {
  const message = item.details?.message;
  const envelope = facts(["Via", `${message?.via}, to the destination ${message?.destination}`],
    ["From", message?.from], ["To", message?.to], ["Subject", message?.subject]);
  const settle = (/** @type {string} */ verb) => () => command(path`inbox/${item.id}/${verb}`, { hash: item.hash });
  const first = el("div", { class: "line" },
    approval("Send", () => decide(item, "approved", ""), { class: "primary" }), button("Deny", () => decide(item, "denied", "")));
  const again = el("div", { class: "line" }, approval("Send again", settle("resend")), button("Drop", settle("drop")));
  const outcome = el("p", { class: "delivery", role: "status" });
  // The body has no scroll bar of its own, so that the buttons come after all of it.
  const letter = el("div", { class: "letter" }, envelope, el("p", {}, ...visible(item.text)));
  return {
    element: bareCard(item, letter, outcome, first, again),
    update(/** @type {InboxItem} */ { result }) {
      first.hidden = Boolean(result);
      outcome.hidden = !result;
      again.hidden = !result || result.state === "running";
      setText(outcome, again.hidden ? "Sending…" : `${result?.state === "failed" ? "Failed" : "Uncertain"}. ${result?.text}`);
    },
  };
}
