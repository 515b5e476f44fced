// The start of an exported replay.
import { byId } from "./dom.js";
import { Player } from "./replay.js";

/** @type {Replay} */
const exported = JSON.parse(byId("data").textContent ?? "");
document.title = `${exported.run.task} · Usher replay`;
byId("exported").replaceChildren(new Player(exported).element);
