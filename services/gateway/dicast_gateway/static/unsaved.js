// What a person has typed and not yet saved.
//
// For each form this remembers the values that the person saw before typing. A field that differs from those is
// changed. Changed fields outlive a reload of their part, of the page or of the browser, and are sent together with
// what was seen, by which the gateway merges them with other people's changes.
import { asFieldValue, controlsOf, isSame, setField, valuesInMarkup, valuesOf } from "./fields.js";
import { chooseCopy, deleteWork, loadWork, nextCopy, saveWork } from "./kept.js";
import { $, $$, element, on, prepare } from "./page.js";

const FORMS = "form[method=post]";
const states = new WeakMap();
let isLeaving = false;

// `sent` has the values that a form with data-keep last sent.
function stateOf(form) {
  if (!states.has(form)) states.set(form, { seen: valuesInMarkup(form), sent: null });
  return states.get(form);
}

// Controls that a script added later count as seen in the way that they came.
export const seenIn = (form) => ({ ...valuesInMarkup(form), ...stateOf(form).seen });

export function changedNames(form) {
  const seen = seenIn(form);
  const values = valuesOf(form);
  return Object.keys(seen).filter((name) => !isSame(seen[name], values[name] ?? []));
}

export const hasUnsavedWork = (form) => changedNames(form).length > 0 && !isSame(valuesOf(form), stateOf(form).sent);

// Makes the form's values the starting point, from which changes count.
export function startFromHere(form) {
  states.set(form, { seen: valuesOf(form), sent: null });
}

export function markSeen(form, name, value) {
  stateOf(form).seen[name] = value;
}

// Shows the values that are saved now, in the fields that the person has not changed.
export function showPresent(form, present) {
  const changed = changedNames(form);
  for (const [name, value] of Object.entries(present)) {
    if (changed.includes(name) || !controlsOf(form, name).length) continue;
    setField(form, name, asFieldValue(value));
    const shown = valuesOf(form)[name];
    if (shown) markSeen(form, name, shown);
  }
}

// Keeping

// The same form has the same key when its page is rendered again.
function keyOf(form) {
  const id = form.getAttribute("id") ?? form.closest("dialog")?.id;
  return id ?? `${form.getAttribute("action")} ${Object.keys(valuesInMarkup(form))}`;
}

export const recordName = (form) => `${location.pathname} ${keyOf(form)}`;

// What says which thing a dialog is about.
function subjectOf(form) {
  return {
    title: $("h2", form)?.textContent,
    shown: $$("[data-show]", form).map((place) => place.textContent),
    hidden: $$("[type=hidden]:not([data-tracked])", form).map((input) => [input.name, input.value]),
  };
}

function showSubject(form, { title, shown, hidden }) {
  if (title) $("h2", form).textContent = title;
  $$("[data-show]", form).forEach((place, index) => (place.textContent = shown[index]));
  for (const [name, value] of hidden) setField(form, name, [value]);
}

// A part with a change is kept whole, since someone else may change or remove the rest of it.
function namesInChangedParts(form) {
  const names = changedNames(form).flatMap((name) => {
    const part = controlsOf(form, name)[0]?.closest("[data-part]");
    return part ? $$("[name]", part).map((control) => control.name) : [name];
  });
  return Object.keys(seenIn(form)).filter((name) => names.includes(name));
}

// A dialog, and a form that is not saved but only sent, come back whole. Other forms get their unchanged parts from
// the new page.
function workIn(form) {
  const seen = seenIn(form);
  const values = valuesOf(form);
  const isDialog = Boolean(form.closest("dialog"));
  const names = isDialog || "keep" in form.dataset ? Object.keys(seen) : namesInChangedParts(form);
  return {
    seen: Object.fromEntries(names.map((name) => [name, seen[name]])),
    values: Object.fromEntries(names.map((name) => [name, values[name] ?? []])),
    sent: stateOf(form).sent,
    subject: isDialog ? subjectOf(form) : null,
  };
}

// A script that adds, removes or fills controls calls this. Typing does so by itself.
export function keep(form) {
  if (changedNames(form).length) saveWork(recordName(form), workIn(form));
  else deleteWork(recordName(form));
}

export function markSent(form, values) {
  stateOf(form).sent = values;
  $(".restored", form)?.remove();
  keep(form);
}

export function markSaved(form) {
  deleteWork(recordName(form));
  startFromHere(form);
}

export function discard(form) {
  form.reset();
  $$(".restored, .clash", form).forEach((notice) => notice.remove());
  markSaved(form);
}

// Bringing back

// A page's script makes the controls that it had added on "restoring", and follows their values on "restored".
function restore(form, work) {
  const typedSince = changedNames(form);
  form.dispatchEvent(new CustomEvent("restoring", { detail: work.values }));
  const present = valuesInMarkup(form);
  for (const [name, value] of Object.entries(work.values)) {
    if (typedSince.includes(name)) continue;
    setField(form, name, value);
    const isSavedAlready = !work.subject && isSame(value, stateOf(form).seen[name]);
    if (!isSavedAlready && (name in present || name in stateOf(form).seen)) markSeen(form, name, work.seen[name]);
  }
  stateOf(form).sent = work.sent;
  if (work.subject) showSubject(form, work.subject);
  form.dispatchEvent(new Event("restored"));
}

async function restoreKept(form) {
  const work = await loadWork(recordName(form));
  const dialog = form.closest("dialog");
  if (!work || dialog?.open) return;
  restore(form, work);
  if (!changedNames(form).length) deleteWork(recordName(form));
  const otherCopy = nextCopy(recordName(form));
  if (!hasUnsavedWork(form) && !otherCopy) return;
  ($(".body", form) ?? form).prepend(noticeOfRestored(form, otherCopy));
  dialog?.showModal();
}

function noticeOfRestored(form, otherCopy) {
  const button = (label, onclick) => element("button", { type: "button", className: "quiet", onclick }, label);
  const notice = element("p", { className: "notice restored", role: "status" });
  if (changedNames(form).length) {
    const news = hasUnsavedWork(form) ? "Your unsaved work is back. " : "This is what you last sent. ";
    notice.append(news, button("Discard it", () => discardRestored(form)));
  }
  if (otherCopy) {
    notice.append(" You typed another version in another tab. ", button("Show that one", () => showCopy(form, otherCopy)));
  }
  return notice;
}

function reloadWithoutAsking() {
  isLeaving = true;
  location.reload();
}

function discardRestored(form) {
  const dialog = form.closest("dialog");
  if (dialog) return dialog.close();
  markSaved(form);
  reloadWithoutAsking();
}

// The version that is shown now stays kept. The choice comes last, since keeping it on the way out makes it this tab's own.
function showCopy(form, name) {
  addEventListener("pagehide", () => chooseCopy(recordName(form), name), { once: true });
  reloadWithoutAsking();
}

function focusOn(form, { name, index, selectionStart, selectionEnd }) {
  const control = controlsOf(form, name)[index];
  control?.focus({ preventScroll: true });
  if (typeof selectionStart === "number") control?.setSelectionRange(selectionStart, selectionEnd);
}

// All of a form's state that is not in its markup.
function snapshotOf(form) {
  const focused = document.activeElement;
  const { name, selectionStart, selectionEnd } = focused;
  const index = controlsOf(form, name).indexOf(focused);
  return {
    form,
    key: keyOf(form),
    work: workIn(form),
    isOpen: form.closest("dialog")?.open,
    focus: name && index >= 0 && { name, index, selectionStart, selectionEnd },
    pickers: $$("[type=file]", form).filter((input) => input.files.length),
  };
}

function carryOver({ form: old, work, isOpen, focus, pickers }, form) {
  if (form === old) {
    for (const [name, value] of Object.entries(work.values)) setField(form, name, value);
    return;
  }
  restore(form, { ...work, ...changedPartOf(work), subject: null });
  for (const picker of pickers) {
    controlsOf(form, picker.name)[0]?.closest(".picker").replaceWith(picker.closest(".picker"));
  }
  if ($(".refusal", old)) $(".refusal", form)?.replaceWith($(".refusal", old));
  if (isOpen) form.closest("dialog").showModal();
  if (focus) focusOn(form, focus);
}

function changedPartOf({ seen, values }) {
  const changed = Object.entries(values).filter(([name, value]) => !isSame(value, seen[name]));
  return { values: Object.fromEntries(changed) };
}

const successors = new WeakMap();

// Returns the form, or the one that has taken its place.
export const currentForm = (form) => (successors.has(form) ? currentForm(successors.get(form)) : form);

// Puts a newly rendered part in place of the old one. Its forms keep their changes, files, refusal and focus.
export function replaceKeepingWork(part, fresh) {
  const related = $$(FORMS).filter((form) => part.contains(form) || form.contains(part));
  const snapshots = related.map(snapshotOf);
  part.replaceWith(fresh);
  prepare(fresh);
  const forms = new Map($$(FORMS).map((form) => [keyOf(form), form]));
  for (const snapshot of snapshots) {
    const form = snapshot.form.isConnected ? snapshot.form : forms.get(snapshot.key);
    const hasOnlyButtons = !snapshot.isOpen && !$("[type=file], .refusal", snapshot.form) && isSame(seenIn(snapshot.form), {});
    if (!form || hasOnlyButtons) continue;
    if (form !== snapshot.form) successors.set(snapshot.form, form);
    carryOver(snapshot, form);
  }
}

document.addEventListener("prepared", () => $$(FORMS).forEach(stateOf));
// By then the page's own scripts are listening.
document.addEventListener("DOMContentLoaded", () => $$(FORMS).forEach(restoreKept));

// On the way up, so that a page's script has had its turn to change other fields.
for (const type of ["input", "change"]) {
  document.addEventListener(type, ({ target }) => target.form?.matches(FORMS) && keep(target.form));
}
on("click", "[data-discard]", (link) => markSaved(link.closest("form")));

// Goes to another page without asking. Other forms' work is kept for the next visit.
export function leaveFor(address) {
  isLeaving = true;
  location.assign(address);
}

addEventListener("pageshow", () => (isLeaving = false));
addEventListener("beforeunload", (event) => {
  if (!isLeaving && $$(FORMS).some(hasUnsavedWork)) event.preventDefault();
});
