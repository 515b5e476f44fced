// Packages that a seat would have installed for it.
import { button, el } from "./dom.js";
import { approval, card, decide, facts } from "./request.js";

/** @param {InboxItem} item */
export function packagesCard(item) {
  const packages = item.details?.packages;
  const size = packages && `${packages.count} with what they need, ${(packages.size / 2 ** 20).toFixed(1)} MiB`;
  const what = facts(["Packages", packages?.names], ["About", packages?.about], ["In all", size]);
  const choice = el("div", { class: "line" }, approval("Install", () => decide(item, "approved", "")), button("Deny", () => decide(item, "denied", "")));
  const hint = el("p", { class: "quiet small" }, "Only this seat gets them. This machine's own system does not change.");
  const installing = el("p", { class: "delivery", role: "status" }, "Installing…");
  return {
    element: card(item, what, choice, installing, hint),
    update(/** @type {InboxItem} */ { result }) {
      choice.hidden = Boolean(result);
      installing.hidden = !result;
    },
  };
}
