// The way to the console's server.
import { byId, spelled } from "./dom.js";

/** A request that the server turned down. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Moves the token out of the address bar. Session storage lets it outlast a
 * reload, and belongs to this tab and port alone.
 */
export function takeToken() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const given = fragment.get("token");
  if (given === null) return;
  sessionStorage.setItem("token", given.replace(/[^\w-]/g, ""));
  fragment.delete("token");
  history.replaceState(null, "", fragment.size ? `#${fragment}` : location.pathname);
}

const token = () => sessionStorage.getItem("token") ?? "";

/**
 * Writes a path, with each value escaped.
 * @param {TemplateStringsArray} parts
 * @param {string[]} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * @param {string} route
 * @param {object} [body] makes it a POST
 */
export async function request(route, body) {
  const response = await fetch(`api/${route}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token()}` },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Refusal((await response.json()).error.message, response.status);
  return response;
}

/** @param {string} route */
export async function get(route) {
  return (await request(route)).json();
}

/**
 * Does what a person asked for, and tells them if it fails.
 * @param {string} route
 * @param {object} body
 */
export async function command(route, body = {}) {
  try {
    await request(route, body);
    return true;
  } catch (error) {
    complain(error);
    return false;
  }
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Refusal ? error.message : "The daemon does not answer.";
}

let toastTimer = 0;

/** @param {unknown} error */
export function complain(error) {
  toast(explain(error));
}

/** @param {string} words */
export function toast(words) {
  byId("toast").replaceChildren(...spelled(words));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 8000);
}

/** @param {string} route */
export function openSocket(route) {
  const url = new URL(route, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url, ["binary", `token.${token()}`]);
  socket.binaryType = "arraybuffer";
  return socket;
}
