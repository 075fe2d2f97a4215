// Request ids whose outcome is not known yet. They outlive their page, so that it can ask when it is next opened.
//
// A tab holds a lock on each of its ids, which keeps other tabs from settling, and so cancelling, a request that is under
// way. Over plain HTTP a browser has no locks, and there an id stays with its tab, as typed work does.
import { user } from "./page.js";

const PREFIX = "pending ";
const OWN_PREFIX = `${PREFIX}${user} `;
const LIFETIME_MS = 30 * 24 * 3600 * 1000;

const store = navigator.locks ? localStorage : sessionStorage;
const itemsWith = (prefix) => Object.keys(store).filter((item) => item.startsWith(prefix));
const read = (item) => JSON.parse(store.getItem(item));
const holding = (id, work) => (navigator.locks ? navigator.locks.request(id, work) : work());

export function newRequestId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// `pending` is plain data with an `id`, the `path` of its page and the `time` at which it was sent.
export function notePending(pending) {
  try {
    store.setItem(OWN_PREFIX + pending.id, JSON.stringify(pending));
  } catch {
    // The storage is full. The request matters more than a note of it.
  }
}

// Keeps the request on note until `work` ends.
export function whilePending(pending, work) {
  return holding(pending.id, async () => {
    notePending(pending);
    try {
      return await work();
    } finally {
      store.removeItem(OWN_PREFIX + pending.id);
    }
  });
}

// Calls `work` with each request that this page sent before it was reloaded or closed.
export function takeOverPending(work) {
  for (const item of itemsWith(OWN_PREFIX)) {
    const { id, path } = read(item);
    if (path !== location.pathname) continue;
    holding(id, async () => {
      const pending = read(item);
      if (pending) await work(pending);
      store.removeItem(item);
    });
  }
}

for (const item of itemsWith(PREFIX)) {
  if (Date.now() - read(item).time > LIFETIME_MS) store.removeItem(item);
}
