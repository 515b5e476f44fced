// The start of the console: the address's fragment picks a view.
import { path, takeToken } from "./api.js";
import { byId, count, el, emptyState, setText } from "./dom.js";
import { gridView } from "./grid.js";
import { replayView } from "./runs.js";
import { seatView } from "./seat.js";
import { follow, narrowTo, seatNamed, state } from "./state.js";

const linkWords = { connecting: "Connecting", live: "Live", lost: "Reconnecting", refused: "Locked" };

/** @type {View | undefined} */
let view;
let viewKey = "";
let drawAsked = false;

function place() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  return { seat: fragment.get("seat") ?? "", run: fragment.get("run") ?? "" };
}

/** @param {Parameters<typeof emptyState>} words */
function notice(...words) {
  return { element: emptyState(...words), update() {} };
}

/** @returns {[key: string, make: () => View]} */
function chooseView() {
  const { seat: name, run } = place();
  const seat = seatNamed(name);
  const watch = el("code", {}, "usher watch");
  if (state.link === "refused") return ["refused", () => notice("This link does not open the console", "Run ", watch, " for one that does.")];
  if (state.link !== "live" && !state.seats.length) return ["waiting", () => notice("Waiting for the daemon", "If it has stopped, run ", watch, " for a new link.")];
  if (run) return [`run ${run}`, () => replayView(run)];
  if (seat) return [`seat ${seat.id}`, () => seatView(seat)];
  if (name) return [`missing ${name}`, () => notice(`There is no seat “${name}”`, el("a", { href: "#" }, "Show all seats"))];
  return ["grid", gridView];
}

function drawTop() {
  const { seat } = place();
  setText(byId("link"), linkWords[state.link]);
  byId("link").className = state.link === "live" ? "pill good" : "pill held";
  const waiting = byId("waiting");
  waiting.hidden = !state.inbox.length;
  setText(waiting, count(state.inbox.length, "request"));
  document.title = `${state.inbox.length ? `(${state.inbox.length}) ` : ""}${seat ? `${seat} · ` : ""}Usher`;
}

function draw() {
  drawAsked = false;
  drawTop();
  const [key, make] = chooseView();
  if (key !== viewKey) {
    view?.close?.();
    [viewKey, view] = [key, make()];
    byId("view").replaceChildren(view.element);
  }
  view?.update();
}

// A timer, as a hidden tab gets no animation frames, and its title counts requests.
function drawSoon() {
  if (!drawAsked) setTimeout(draw, 16);
  drawAsked = true;
}

function navigate() {
  takeToken();
  const { seat, run } = place();
  narrowTo(seat);
  byId("trail").replaceChildren(
    seat && el("a", { href: path`#seat=${seat}` }, seat), run && el("span", {}, "Replay"));
  draw();
}

addEventListener("hashchange", () => {
  navigate();
  if (state.link === "refused") follow(drawSoon); // the new address may have brought a token
  byId("view").focus({ preventScroll: true });
  scrollTo(0, 0);
});
navigate();
follow(drawSoon);
