// Follows the submissions that a page shows as not yet judged.
import { refresh } from "./live.js";
import { $, $$ } from "./page.js";
import { patch, remember } from "./patching.js";
import { Stream } from "./streams.js";

// The gateway follows no more for one page. When one of them is judged, the next takes its place.
const MOST_WAITING = 10;
const sectionStreams = new Map();
let waitingStream = null;
let waitingQuery = "";

// The section gets the submission's whole result, test by test.
function watchSection(section) {
  const parse = (html) => new DOMParser().parseFromString(html, "text/html").body.firstElementChild;
  return new Stream(section.dataset.events, {
    progress: (html) => patch(section, parse(html)),
    finished(html) {
      const fresh = parse(html);
      patch(section, fresh);
      $("#spoken").textContent = `Result: ${$("h2", fresh).textContent}`;
      section.dispatchEvent(new Event("judged"));
      // A team's page gets this news from its contest's stream.
      if (!$("[data-tells-of-results]")) refresh();
    },
  });
}

function watchSections() {
  for (const [section, stream] of sectionStreams) {
    if (section.isConnected && section.dataset.events) continue;
    stream.close();
    sectionStreams.delete(section);
  }
  for (const section of $$("[data-events]")) {
    if (sectionStreams.has(section)) continue;
    if (!section.closest("[data-live]")) remember(section);
    sectionStreams.set(section, watchSection(section));
  }
}

// Returns the oldest submissions that wait in the page's lists, of which nothing else would tell.
function unwatchedIds() {
  if ($("[data-refresh], [data-tells-of-results]")) return [];
  const ids = new Set($$("[data-live] [data-waiting]").map((mark) => mark.dataset.waiting));
  $$("[data-events]").forEach((section) => ids.delete(section.dataset.submission));
  return [...ids].sort((one, other) => one - other).slice(0, MOST_WAITING);
}

// One stream serves all of them, because a browser has few connections.
function watchLists() {
  const query = unwatchedIds().map((id) => `id=${id}`).join("&");
  if (query === waitingQuery) return;
  waitingQuery = query;
  waitingStream?.close();
  if (!query) return;
  waitingStream = new Stream(`/submissions/events?${query}`, {
    waiting() {},
    judged() {
      waitingStream.close();
      refresh();
    },
  });
}

for (const type of ["prepared", "patched"]) {
  document.addEventListener(type, () => {
    watchSections();
    watchLists();
  });
}
