// Loading a page's live parts again: after a form is saved, on news from a stream, or every few seconds.
import { $, $$, Refusal } from "./page.js";
import { patch, remember, replace } from "./patching.js";
import { request } from "./requests.js";
import { markFresh, markStale, pauseAfter } from "./staleness.js";

const STALENESS_KEY = "refresh";
const TIMEOUT_MS = 20000;
// News that comes close together costs one request.
const GATHERING_MS = 300;
// After a refresh, the gateway gets this many times as long to itself as the refresh took.
const REST_FACTOR = 4;
const LONGEST_REST_MS = 15000;

let loadedAt = Date.now();
let reloadCount = 0;
let failures = 0;
let restsUntil = 0;
let isWanted = false;
let isUnderWay = false;
let pollTimer;

async function loadPage() {
  const html = await request(location.href, { type: "text", timeout: TIMEOUT_MS });
  loadedAt = Date.now();
  return new DOMParser().parseFromString(html, "text/html");
}

// Replaces parts after the person has changed something, so that their forms start from what is saved now.
// A part stays while one of its forms waits for an answer, unless that form is the `sender`, which has had its answer.
export async function reload(parts = "[data-live]", sender = null) {
  let page;
  try {
    page = await loadPage();
  } catch (error) {
    refresh();
    throw error;
  }
  reloadCount++;
  for (const part of $$(parts)) {
    const fresh = page.getElementById(part.id);
    const isWaiting = $$("form[aria-busy=true]", part).some((form) => form !== sender);
    if (fresh && !isWaiting) replace(part, fresh);
  }
  document.dispatchEvent(new Event("reloaded"));
}

async function patchParts() {
  const reloadsBefore = reloadCount;
  const page = await loadPage();
  if (reloadCount !== reloadsBefore) {
    // The reload may have shown something newer than this.
    isWanted = true;
    return;
  }
  for (const part of $$("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) patch(part, fresh);
  }
  document.dispatchEvent(new Event("reloaded"));
}

async function tryToRefresh(since) {
  const startedAt = Date.now();
  markStale(STALENESS_KEY, since);
  try {
    await patchParts();
    failures = 0;
    restsUntil = Date.now() + Math.min(REST_FACTOR * (Date.now() - startedAt), LONGEST_REST_MS);
    markFresh(STALENESS_KEY);
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    failures++;
    restsUntil = Date.now() + pauseAfter(failures);
    isWanted = true;
    markStale(STALENESS_KEY, since, refusal.message);
  }
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Brings the live parts up to date soon, in the background, and keeps trying. They were right until `since`.
export async function refresh(since = Date.now()) {
  isWanted = true;
  if (isUnderWay) return;
  isUnderWay = true;
  try {
    while (isWanted) {
      await sleep(Math.max(GATHERING_MS, restsUntil - Date.now()));
      if (document.hidden) break;
      isWanted = false;
      await tryToRefresh(Math.max(since, loadedAt));
    }
  } finally {
    isUnderWay = false;
  }
}

function schedulePoll() {
  clearTimeout(pollTimer);
  const part = $("[data-refresh]");
  if (part) pollTimer = setTimeout(() => refresh(loadedAt), 1000 * (part.dataset.refresh || 2));
}

document.addEventListener("reloaded", schedulePoll);
document.addEventListener("visibilitychange", () => {
  // Outside a contest, no stream tells a list of what the person has submitted from another tab.
  const mayLackResults = $("[data-results]") && !$("[data-tells-of-results]") && Date.now() - loadedAt > LONGEST_REST_MS;
  if (!document.hidden && (isWanted || mayLackResults || $("[data-refresh]"))) refresh(loadedAt);
});
// After Back, the browser shows the page as it was left.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && $("[data-results], [data-refresh]")) refresh(loadedAt);
});

$$("[data-live]").filter((part) => !part.parentElement.closest("[data-live]")).forEach(remember);
schedulePoll();
