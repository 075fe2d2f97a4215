// Requests to the gateway. Each names the page's user, so that it is refused if someone else has since signed in.
import { Refusal, user } from "./page.js";

const SIGNED_OUT = "You are no longer signed in. Sign in again in another tab, and what you typed here is kept.";
const UNREACHABLE = "dicast cannot be reached. Check the network and try again; what you typed is kept.";
// A little longer than the gateway waits for the catalog, which is ten minutes, and a second more for each MB sent.
const LONGEST_SILENCE_MS = 11 * 60 * 1000;
const BYTES_PROCESSED_A_MILLISECOND = 1000;

// No answer of dicast's arrived, so the request may or may not have been carried out.
export class NoAnswer extends Refusal {
  constructor() {
    super({ message: UNREACHABLE });
  }
}

// A proxy, or a network's sign-in page, may answer in dicast's place with anything.
function jsonIn(call) {
  try {
    return JSON.parse(call.responseText);
  } catch {
    return null;
  }
}

function answerIn(call, type) {
  if (call.status === 200 && type === "text") return call.responseText;
  const json = jsonIn(call);
  if (call.status === 200 && json) return json;
  if (!json?.error?.status) throw new NoAnswer();
  throw new Refusal(call.status === 401 ? { message: SIGNED_OUT } : json.error);
}

// `timeout` is how long it may go without progress, and `id` is its request id.
// XMLHttpRequest, because fetch does not report the progress of an upload.
export async function request(address, { body, type = "json", id, progress, signal, timeout = LONGEST_SILENCE_MS } = {}) {
  if (signal?.aborted) throw new NoAnswer();
  const call = new XMLHttpRequest();
  let timer;
  function allow(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(() => call.abort(), milliseconds);
  }
  call.open(body ? "POST" : "GET", address);
  call.setRequestHeader("X-Part", "yes");
  call.setRequestHeader("X-Tab-User", encodeURIComponent(user));
  if (id) call.setRequestHeader("Dicast-Request-Id", id);
  call.upload.onprogress = ({ loaded, total }) => {
    allow(timeout + loaded / BYTES_PROCESSED_A_MILLISECOND);
    progress?.(loaded / total);
  };
  call.onprogress = () => allow(timeout);
  signal?.addEventListener("abort", () => call.abort());
  const ended = new Promise((resolve) => (call.onloadend = resolve));
  allow(timeout);
  call.send(body);
  await ended;
  clearTimeout(timer);
  return answerIn(call, type);
}

// An EventSource cannot send headers, so its address names the user.
export function streamAddress(address) {
  const url = new URL(address, location.href);
  url.searchParams.set("tab_user", user);
  return url.href;
}
