// Links to the API's downloads. A refusal shows on the page, which a plain link would have left.
import { Refusal, element, on, user } from "./page.js";

// A refusal comes at once. A file that takes longer to begin is not made twice over for the sake of this check.
const CHECK_MS = 2000;

// Returns whether the file began to arrive, and throws if it was refused.
async function isGranted(address) {
  const headers = { "X-Tab-User": encodeURIComponent(user) };
  let response;
  try {
    response = await fetch(address, { headers, signal: AbortSignal.timeout(CHECK_MS) });
  } catch (error) {
    if (error.name === "TimeoutError") return false;
    throw new Refusal({ message: "dicast cannot be reached. Check the network, and try the download again." });
  }
  if (response.status === 401) throw new Refusal({ message: "You are no longer signed in. Sign in again to download this." });
  if (!response.ok && response.headers.get("Content-Type") === "application/json") {
    throw new Refusal((await response.json()).error);
  }
  await response.body.cancel();
  return response.ok;
}

on("click", 'a[href^="/v1/"]:not([target])', async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.ariaBusy === "true") return;
  link.ariaBusy = "true";
  try {
    // As a download, it does not count as leaving the page. As an ordinary link, a late refusal gets an error page.
    if (await isGranted(link.href)) element("a", { href: link.href, download: "" }).click();
    else location.assign(link.href);
  } finally {
    link.ariaBusy = null;
  }
});
