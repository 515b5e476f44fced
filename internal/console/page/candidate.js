// A change to the system, which the broker tries.
import { button, el } from "./dom.js";
import { approval, card, decide, facts } from "./request.js";

/** @param {InboxItem} item */
export function candidateCard(item) {
  const candidate = item.details?.candidate;
  const what = facts(["Candidate", candidate?.name], ["About", candidate?.about], ["System", candidate?.system]);
  const choice = el("div", { class: "line" }, approval("Try it", () => decide(item, "approved", "")), button("Deny", () => decide(item, "denied", "")));
  const hint = el("p", { class: "quiet small" }, "It changes this machine until the next reboot, and is rolled back if it is not healthy.");
  const trying = el("p", { class: "delivery", role: "status" }, "The broker is trying it…");
  return {
    element: card(item, what, choice, trying, hint),
    update(/** @type {InboxItem} */ { result }) {
      choice.hidden = Boolean(result);
      trying.hidden = !result;
    },
  };
}
