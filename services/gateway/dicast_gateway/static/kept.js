// Where a form's work is kept, when the same form may be open in several tabs.
//
// A tab replaces or deletes only the copy that it has shown. If another tab has changed that copy since, the two part
// ways, and each keeps its own.
import { newRequestId } from "./pending.js";
import { namesStartingWith, readText, removeText, seal, unseal, writeText } from "./storage.js";

// For each form's name, this tab's copy: its `name` in the storage, its sealed `text`, and whether it was typed here.
const copies = new Map();
// This tab's newest work in each form. One that is overtaken while it is being sealed is dropped.
const newest = new Map();

// A reloaded tab finds its own copy by this item.
const bookmarkOf = (form) => `copy of ${form}`;
const copyNames = (form) => namesStartingWith(`${form} #`);
const isStored = (copy) => Boolean(copy) && readText(copy.name) === copy.text;

export function chooseCopy(form, name) {
  sessionStorage.setItem(bookmarkOf(form), name);
}

function store(form, text) {
  const earlier = copies.get(form);
  const name = isStored(earlier) ? earlier.name : `${form} #${newRequestId()}`;
  copies.set(form, { name, text, isTypedHere: true });
  chooseCopy(form, name);
  writeText(name, text);
}

export async function saveWork(form, work) {
  newest.set(form, work);
  const text = await seal(work);
  if (newest.get(form) !== work) return;
  if (text) store(form, text);
  else deleteWork(form);
}

export function deleteWork(form) {
  const copy = copies.get(form);
  if (isStored(copy)) removeText(copy.name);
  copies.delete(form);
  newest.delete(form);
}

// Returns the work that this tab had before a reload, or else the newest, or null.
export function loadWork(form) {
  const names = copyNames(form);
  const own = sessionStorage.getItem(bookmarkOf(form));
  const name = names.includes(own) ? own : names.at(-1);
  if (!name) return null;
  const text = readText(name);
  if (!copies.has(form)) copies.set(form, { name, text, isTypedHere: false });
  chooseCopy(form, name);
  return unseal(text);
}

// Returns the name of another tab's copy, if there is one. Going from each to the next passes through them all.
export function nextCopy(form) {
  const names = copyNames(form);
  const own = copies.get(form)?.name;
  const next = names.at(names.indexOf(own) - 1);
  return next === own ? undefined : next;
}

// Another tab may have replaced or deleted what was typed in this one.
addEventListener("pagehide", () => {
  for (const [form, copy] of copies) {
    if (copy.isTypedHere && !isStored(copy)) store(form, copy.text);
  }
});
