// What agents have asked of a person.
import { command, path } from "./api.js";
import { applyCard } from "./apply.js";
import { candidateCard } from "./candidate.js";
import { button, el, Rows } from "./dom.js";
import { exposure, textForm } from "./forms.js";
import { messageCard } from "./message.js";
import { packagesCard } from "./packages.js";
import { approval, card, decide } from "./request.js";
import { seatNamed, state } from "./state.js";

/** @param {InboxItem} item */
function hostCard(item) {
  const hosts = el("ul", { class: "hosts", "aria-label": "Hosts" }, ...(item.hosts ?? []).map((host) => el("li", {}, el("code", {}, host))));
  const allow = approval("Allow", () => decide(item, "approved", ""));
  const hint = el("p", { class: "quiet small" }, "The seat keeps these hosts, and can send them whatever it can read.");
  const element = card(item, hosts, el("div", { class: "line" }, allow, button("Deny", () => decide(item, "denied", ""))), hint);
  return { element, update() {} };
}

/** @param {InboxItem} item */
function helpCard(item) {
  const { form, input } = textForm({ label: "Your answer", action: "Answer", primary: true }, (text) => decide(item, "done", text));
  const take = button("Take the seat", async () => {
    if (await command(path`seats/${item.seat}/take`)) location.hash = path`seat=${item.seat}`;
  });
  const hint = el("p", { class: "quiet small" }, `Handing the seat back answers this too. ${exposure}`);
  const element = card(item, form, el("div", { class: "line" }, take, button("Deny", () => decide(item, "denied", input.value))), hint);
  return { element, update: () => (take.hidden = Boolean(seatNamed(item.seat)?.held)) };
}

/** @param {InboxItem} item */
function wakeCard(item) {
  const choice = el("div", { class: "line" }, approval("Approve", () => decide(item, "approved", "")), button("Deny", () => decide(item, "denied", "")));
  return { element: card(item, choice), update() {} };
}

/**
 * The card of each kind of request.
 * @type {Record<string, (item: InboxItem) => {element: HTMLElement, update(item: InboxItem): void}>}
 */
const kinds = {
  apply: applyCard,
  candidate: candidateCard,
  host: hostCard,
  message: messageCard,
  package: packagesCard,
  wake: wakeCard,
};

/** @returns {View} */
export function inboxView() {
  const cards = new Rows(el("ul"), (/** @type {InboxItem} */ item) => item.id, (item) => (kinds[item.for] ?? helpCard)(item));
  const none = el("p", { class: "quiet inset" }, "Nothing needs you. When an agent asks for something, it shows here.");
  const element = el("section", { class: "card inbox" }, el("h2", {}, "Inbox"), cards.parent, none);
  return {
    element,
    update() {
      const items = state.inbox.filter((item) => !state.scope || item.seat === state.scope);
      cards.show(items);
      none.hidden = items.length > 0;
      element.classList.toggle("waiting", items.length > 0);
    },
  };
}
