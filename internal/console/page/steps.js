// Steps are the ledger's entries in words: calls, and what people did.
import { el } from "./dom.js";

/**
 * Puts each call's result in the place of its intent.
 * @param {Step[]} steps in the ledger's order
 */
export function paired(steps) {
  /** @type {Step[]} */
  const all = [];
  /** @type {Map<string, number[]>} */
  const open = new Map();
  for (const step of steps) {
    const key = JSON.stringify([step.seat, step.run, step.call, step.label]);
    const place = step.kind === "result" ? open.get(key)?.pop() : undefined;
    if (step.kind === "intent") open.set(key, [...(open.get(key) ?? []), all.length]);
    all[place ?? all.length] = step;
  }
  return all;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

/**
 * @param {Step} step
 * @param {string} [seat] its name, where several are shown
 */
export function stepLine(step, seat) {
  const outcome = step.kind === "intent" ? "no reply yet" : step.outcome;
  const facts = [seat, outcome, step.ms && duration(step.ms)].filter(Boolean).join(" · ");
  return el("span", { class: "step", "data-label": step.label },
    el("span", { class: "label" }, step.label),
    el("span", { class: "words" }, step.words),
    el("span", { class: step.failed ? "facts failed" : "facts" }, facts));
}

/** @param {Run} run */
export function runPill(run) {
  const tone = run.running ? "working" : run.reason === "done" ? "good" : "";
  return el("span", { class: `pill ${tone}` }, run.running ? "running" : (run.reason ?? "ended").replaceAll("_", " "));
}
