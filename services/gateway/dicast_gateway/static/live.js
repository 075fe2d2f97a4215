// Parts of a page that follow what happens: loaded again, or streamed.
import { $, $$, attempt, insert } from "./page.js";
import { request, streamAddress } from "./requests.js";
import { replaceKeepingWork } from "./unsaved.js";

export const refresh = (parts) => attempt(() => reload(parts));

// A part stays while one of its forms waits for an answer, unless that form is the `sender`, which has had its answer.
export async function reload(parts = "[data-live]", sender = null) {
  const page = new DOMParser().parseFromString(await request(location.href, { type: "text" }), "text/html");
  for (const part of $$(parts)) {
    const fresh = page.getElementById(part.id);
    const isWaiting = $$("form[aria-busy=true]", part).some((form) => form !== sender);
    if (fresh && !isWaiting) replaceKeepingWork(part, fresh);
  }
  document.dispatchEvent(new Event("reloaded"));
}

document.addEventListener("prepared", ({ detail: root }) => $$("[data-events]", root).forEach(watch));

// A browser has only six connections to a server, so a tab watches only while it is in sight.
function watch(section) {
  if (!section.isConnected) return;
  if (document.hidden) {
    document.addEventListener("visibilitychange", () => watch(section), { once: true });
    return;
  }
  const [notice, content] = section.children;
  const source = new EventSource(streamAddress(section.dataset.events));
  document.addEventListener("visibilitychange", () => {
    if (source.readyState === EventSource.CLOSED) return;
    source.close();
    watch(section);
  }, { once: true });
  const tell = (message) => Object.assign(notice, { textContent: message, hidden: !message });
  const listen = (type, handle) => source.addEventListener(type, (event) => {
    if (section.isConnected) handle(event.data && JSON.parse(event.data));
    else source.close();
  });
  listen("progress", (html) => { tell(""); insert(content, html); });
  listen("finished", (html) => {
    source.close();
    tell("");
    insert(content, html);
    $("#spoken").textContent = `Result: ${$("h2", content).textContent}`;
    section.dispatchEvent(new Event("judged"));
  });
  listen("gone", (message) => { source.close(); tell(message); });
  // The browser reconnects by itself after a dropped connection, but not after an error from a proxy.
  listen("error", () => {
    tell("The connection to dicast was lost. The solution is stored, and its result will appear here.");
    if (source.readyState === EventSource.CLOSED) setTimeout(() => watch(section), 2000);
  });
}

// Not while it is out of sight, or would take away the keyboard's place or a selection.
const isUndisturbed = () => !document.hidden && !$("[data-refresh] :focus-visible") && getSelection().isCollapsed;
async function keepFresh() {
  if (isUndisturbed()) await refresh();
  if ($("[data-refresh]")) setTimeout(keepFresh, 2000);
}
if ($("[data-refresh]")) setTimeout(keepFresh, 1000);
