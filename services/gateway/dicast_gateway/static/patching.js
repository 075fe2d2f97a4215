// Brings a part of the page up to date by changing only what the gateway now renders differently.
//
// Scripts and people change the page too: times are put in the viewer's zone, and details are opened. So each part has a
// `rendered` copy, outside the page, which is as the gateway sent it. New markup is compared with that copy, and the
// differences go to both. Whatever is not touched keeps its focus, selection, scroll position and state.
import { $, $$, prepare } from "./page.js";
import { markFresh, markStale } from "./staleness.js";
import { replaceKeepingWork } from "./unsaved.js";

const CONTROLS = "input:not([type=hidden]), [data-tracked], select, textarea";
const IN_USE = "Part of this page waits while you have text selected or a dialog open.";
const RETRY_MS = 500;

const renderedOf = new WeakMap();
const shownOf = new WeakMap();
const retryTimers = new WeakMap();
let postponedCount = 0;

function link(shown, rendered) {
  renderedOf.set(shown, rendered);
  shownOf.set(rendered, shown);
  let renderedChild = rendered.firstChild;
  for (let child = shown.firstChild; child; child = child.nextSibling) {
    link(child, renderedChild);
    renderedChild = renderedChild.nextSibling;
  }
}

// Notes how a node was rendered, and returns that copy. Call it before any script changes the node.
export function remember(shown) {
  const rendered = shown.cloneNode(true);
  link(shown, rendered);
  return rendered;
}

// Puts a copy of `fresh` in place of the whole element.
export function replace(shown, fresh) {
  const successor = document.importNode(fresh, true);
  const rendered = remember(successor);
  renderedOf.get(shown)?.replaceWith(rendered);
  stopWaiting(shown);
  replaceKeepingWork(shown, successor);
  return rendered;
}

const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const isBlank = (node) => !isElement(node) && !node.data.trim();
const markupOf = (node) => (isElement(node) ? node.outerHTML : node.data);

// An element with the same key is the same thing in a new state, so that a button never comes to act on another row.
function keyOf(node) {
  if (!isElement(node)) return null;
  const marks = ["id", "data-team", "action", "name", "data-open"].map((name) => node.getAttribute(name));
  if (node.matches("tr:not([data-team]), li")) {
    marks.push($("a", node)?.getAttribute("href") ?? node.firstElementChild?.textContent);
  }
  return JSON.stringify([node.tagName, ...marks]);
}

// Returns a map from the new children to the old ones: first those that are equal, and then those with the same key.
function pairChildren(rendered, fresh) {
  const pairs = new Map();
  const unpaired = new Set([...rendered.childNodes].filter((node) => !isBlank(node)));
  for (const describe of [markupOf, keyOf]) {
    const candidates = new Map();
    for (const node of unpaired) {
      const description = describe(node);
      if (!candidates.has(description)) candidates.set(description, []);
      if (description) candidates.get(description).push(node);
    }
    for (const node of fresh.childNodes) {
      const match = !pairs.has(node) && candidates.get(describe(node))?.shift();
      if (!match) continue;
      pairs.set(node, match);
      unpaired.delete(match);
    }
  }
  return pairs;
}

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

function isInUse(node) {
  if (isBlank(node)) return false;
  const busy = "dialog[open], form[aria-busy=true]";
  return isSelected(node) || (isElement(node) && Boolean(node.closest(busy) ?? $(busy, node)));
}

function patchAttributes(shown, rendered, fresh) {
  for (const name of new Set([...rendered.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === rendered.getAttribute(name)) continue;
    for (const element of [shown, rendered]) {
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }
  }
}

// Returns those of the nodes that have to move, for all of them to stand in this order.
function outOfOrder(nodes) {
  const moving = new Set();
  let next = null;
  for (const node of [...nodes].reverse()) {
    const isBeforeNext = !next || node.compareDocumentPosition(next) & Node.DOCUMENT_POSITION_FOLLOWING;
    if (isBeforeNext) next = node;
    else moving.add(node);
  }
  return moving;
}

function removeWithDetail(node) {
  if (isElement(node) && node.nextElementSibling?.matches("tr.detail")) node.nextElementSibling.remove();
  node.remove();
}

// Adds, removes and moves children, unless one that would go or move is in use.
function arrangeChildren(shown, rendered, fresh, pairs) {
  const kept = [...fresh.childNodes].filter((node) => pairs.has(node)).map((node) => shownOf.get(pairs.get(node)));
  const keptSet = new Set(kept);
  const leaving = [...rendered.childNodes].map((node) => shownOf.get(node)).filter((node) => !keptSet.has(node));
  const moving = outOfOrder(kept);
  if ([...leaving, ...moving].some(isInUse)) {
    postponedCount++;
    return;
  }
  leaving.forEach(removeWithDetail);
  const added = [];
  const renderedChildren = [];
  let next = null;
  for (const node of [...fresh.childNodes].reverse()) {
    const isNew = !pairs.has(node);
    const child = isNew ? document.importNode(node, true) : shownOf.get(pairs.get(node));
    renderedChildren.unshift(isNew ? remember(child) : pairs.get(node));
    if (isNew || moving.has(child)) shown.insertBefore(child, next);
    if (isNew && isElement(child)) added.push(child);
    next = child;
  }
  rendered.replaceChildren(...renderedChildren);
  added.forEach(prepare);
}

// Controls hold the person's work, which only a replacement carries over. And a script may have taken children away.
function mustBeReplaced(shown, rendered) {
  const hasWork = shown.matches(CONTROLS) || (shown.matches("form") && $(CONTROLS, shown));
  return hasWork || [...rendered.childNodes].some((child) => shownOf.get(child).parentNode !== shown);
}

function patchNode(rendered, fresh) {
  if (rendered.isEqualNode(fresh)) return;
  const shown = shownOf.get(rendered);
  if (mustBeReplaced(shown, rendered)) {
    if (isInUse(shown)) postponedCount++;
    else replace(shown, fresh);
    return;
  }
  patchAttributes(shown, rendered, fresh);
  const pairs = pairChildren(rendered, fresh);
  arrangeChildren(shown, rendered, fresh, pairs);
  for (const [node, old] of pairs) {
    // A section with a stream of its own knows more than the page around it does.
    const isStreamed = isElement(node) && node.matches("[data-events]") && old.matches("[data-events]");
    if (!isStreamed) patchNode(old, node);
  }
}

function stopWaiting(shown) {
  clearTimeout(retryTimers.get(shown));
  markFresh(shown);
}

// Makes a remembered element like `fresh`. What is in use follows when it is free, and the page says so meanwhile.
export function patch(shown, fresh) {
  if (!shown.isConnected) return stopWaiting(shown);
  clearTimeout(retryTimers.get(shown));
  const rendered = renderedOf.get(shown);
  const focused = document.activeElement;
  const postponedBefore = postponedCount;
  // An open dialog must send the revision that the person saw when they opened it.
  const revisionOf = (part) => [part, ...$$("[data-revision]", part)].map((each) => each.dataset.revision).join("");
  if ($("dialog[open]") && revisionOf(rendered) !== revisionOf(fresh)) postponedCount++;
  else patchNode(rendered, fresh);
  // An element that is moved loses the focus.
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  if (postponedCount === postponedBefore) {
    markFresh(shown);
  } else {
    markStale(shown, Date.now(), IN_USE);
    retryTimers.set(shown, setTimeout(() => patch(shown, fresh), RETRY_MS));
  }
  document.dispatchEvent(new Event("patched"));
}

// Only for HTML from our own templates, which escape users' text.
export function patchContent(shown, html) {
  if (!renderedOf.has(shown)) remember(shown);
  const fresh = renderedOf.get(shown).cloneNode(false);
  fresh.innerHTML = html;
  patch(shown, fresh);
}
