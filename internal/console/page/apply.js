// A proposal: changes for the folder that a seat is a copy of.
import { complain, explain, get, path, toast } from "./api.js";
import { button, count, el } from "./dom.js";
import { approval, card, decide, facts, visible } from "./request.js";

/** So many paths start unfolded, and so many lines among them. The rest are drawn when they are opened. */
const unfolded = { paths: 50, lines: 3000 };

/** @type {Record<string, string>} */
const lineKinds = { "+": "added", "-": "removed", "@": "hunk" };

/** @param {FileState} state */
const describe = (state) => [state.type, state.mode, state.target && `to ${state.target}`].filter(Boolean).join(" ");

/** @param {FileChange} change */
function about({ before, after, no_patch: why }) {
  const states = [...new Set([before, after].flatMap((state) => (state ? [describe(state)] : [])))].join(" → ");
  return why ? `${states}; ${count((after ?? before)?.size ?? 0, "byte")} not shown, as ${why}` : states;
}

/** @type {(change: FileChange, open: boolean) => HTMLElement} */
function changeRow(change, open) {
  const kind = !change.before ? "added" : !change.after ? "removed" : "changed";
  const title = [el("span", { class: `verb ${kind}` }, kind), el("code", {}, ...visible(change.path)), el("span", { class: "quiet small" }, ...visible(about(change)))];
  if (!change.patch) return el("li", { class: "path" }, ...title);
  const hunks = el("div", { class: "hunks" });
  const draw = () => {
    if (hunks.hasChildNodes()) return;
    for (const line of (change.patch ?? "").slice(0, -1).split("\n")) hunks.append(el("div", { class: lineKinds[line.charAt(0)] ?? "" }, ...visible(line)));
  };
  const fold = el("details", open ? { open: "" } : {}, el("summary", { class: "path" }, ...title), hunks);
  fold.addEventListener("toggle", draw);
  if (open) draw();
  return el("li", {}, fold);
}

/** @param {Proposal} proposal */
function changeList(proposal) {
  const list = el("ul", { class: "changes", "aria-label": "Changes", tabindex: "0" });
  let lines = 0;
  for (const [i, change] of proposal.changes.entries()) {
    lines += change.patch?.split("\n").length ?? 0;
    list.append(changeRow(change, i < unfolded.paths && lines < unfolded.lines));
  }
  const named = proposal.left_out ?? [];
  for (const file of named) {
    list.append(el("li", { class: "path" }, el("span", { class: "verb" }, "left out"), el("code", {}, ...visible(file.path)), el("span", { class: "quiet small" }, file.why)));
  }
  if (proposal.left_out_count > named.length) list.append(el("li", { class: "path quiet" }, `${proposal.left_out_count - named.length} more are left out.`));
  return list;
}

/** @param {InboxItem} item */
async function apply(item) {
  if (!(await decide(item, "approved", ""))) return;
  try {
    /** @type {InboxItem} */
    const { result } = await get(path`inbox/${item.id}/result`);
    toast(result?.state === "done" ? `Applied. To take it back: usher history apply ${item.seat} --undo` : `Not applied: ${result?.text}`);
  } catch (error) {
    complain(error);
  }
}

/**
 * The only way to approve, so that the changes have been on the screen.
 * @param {InboxItem} item
 * @param {HTMLElement} parent
 */
async function review(item, parent) {
  const dialog = el("dialog", { class: "review card", "aria-label": "Proposal" });
  const choice = el("div", { class: "line" }, button("Close", () => dialog.close()));
  const body = el("p", { class: "quiet" }, "Reading the changes…");
  dialog.append(el("p", {}, el("strong", {}, item.seat), " proposes these changes to ", el("code", {}, ...visible(item.details?.apply?.folder ?? ""))), body, choice);
  dialog.addEventListener("close", () => dialog.remove());
  parent.append(dialog);
  dialog.showModal();
  try {
    /** @type {Proposal} */
    const proposal = await get(path`inbox/${item.id}/proposal`);
    const unshown = proposal.changes.filter((change) => change.no_patch).length;
    body.replaceWith(changeList(proposal));
    if (unshown > 0) choice.before(el("p", {}, `Not shown, but part of an apply: the content of ${count(unshown, "file")}.`));
    choice.append(approval("Apply", () => {
      dialog.close();
      return apply(item);
    }, { class: "primary" }));
  } catch (error) {
    body.textContent = explain(error);
  }
}

/** @param {InboxItem} item */
export function applyCard(item) {
  const proposal = item.details?.apply;
  const what = facts(["Folder", proposal?.folder], ["Paths", `${proposal?.added} added, ${proposal?.changed} changed, ${proposal?.removed} removed`]);
  const choice = el("div", { class: "line" }, button("Review", () => review(item, element)), button("Deny", () => decide(item, "denied", "")));
  /** @type {HTMLElement} */
  const element = card(item, what, choice);
  return { element, update: (/** @type {InboxItem} */ now) => (choice.hidden = Boolean(now.result)) };
}
