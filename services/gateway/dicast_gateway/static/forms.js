// Sending a form without leaving the page, and acting on the answer.
import { clearClashes, showClashes } from "./clashes.js";
import "./dialogs.js";
import { isSame, valuesOf } from "./fields.js";
import { reload } from "./live.js";
import { awaitsOutcome, sendOnce, settleEarlierRequests } from "./outcomes.js";
import { $, $$, Refusal, attempt, inViewersZone, insert, on, toast } from "./page.js";
import { checkChosenFiles } from "./pickers.js";
import { clearRefusal, showRefusal } from "./refusals.js";
import { request } from "./requests.js";
import "./slugs.js";
import {
  changedNames, currentForm, discard, hasUnsavedWork, keep, leaveFor, markSaved, markSeen, markSent, seenIn,
} from "./unsaved.js";

const DOUBLE_PRESS_MS = 2000;
const CONFLICT = "The tests changed in the meantime, so nothing was saved. The page now shows the change; check, and try again.";

// A text goes as a file, because the browser would send every line end of a plain field as CRLF.
const exactly = (text) => new Blob([text]);

function bodyOf(form, submitter) {
  const body = new FormData(form, submitter);
  const values = valuesOf(form);
  const areas = [...form.elements].filter((control) => control.matches("textarea"));
  areas.forEach((area) => body.delete(area.name));
  areas.forEach((area) => body.append(area.name, exactly(area.value)));
  for (const { name } of $$("[type=datetime-local]", form)) body.set(name, values[name][0]);
  const seen = seenIn(form);
  for (const name of changedNames(form)) {
    body.append("changed", name);
    seen[name].forEach((text) => body.append(`seen.${name}`, exactly(text)));
  }
  body.set("revision", $("[data-revision]")?.dataset.revision ?? "");
  form.dispatchEvent(new CustomEvent("sending", { detail: body }));
  return body;
}

async function post(form, body, { id, signal }) {
  const bar = $("progress", form);
  const progress = bar && ((share) => (share < 1 ? (bar.value = share) : bar.removeAttribute("value")));
  if (bar) Object.assign(bar, { hidden: false, value: 0 });
  try {
    return await request(form.getAttribute("action"), { body, id, progress, signal });
  } finally {
    if (bar) bar.hidden = true;
  }
}

// Returns the answer, or null if the person cancelled, or said no to a question of the gateway's.
async function send(form, submitter) {
  const openDialog = form.closest("dialog[open]");
  await checkChosenFiles(form);
  if (openDialog && !openDialog.open) return null;
  const body = bodyOf(form, submitter);
  const sendBody = () => sendOnce(form, (options) => post(form, body, options));
  let answer = await sendBody();
  while (answer?.question) {
    if (!confirm(inViewersZone(answer.question))) return null;
    body.append("agreed", answer.agreement);
    answer = await sendBody();
  }
  if (answer?.clashes) throw showClashes(form, answer);
  return answer;
}

function showAnswer(form, { html, message, warning }) {
  if (html) {
    const target = document.getElementById(form.dataset.target);
    insert(target, html);
    target.closest("dialog")?.showModal();
  }
  if (warning) toast(warning, true);
  else if (message) toast(message);
}

// The change was made, but the form has since been edited or closed, and stays as it is.
async function succeedLate(form, answer, values) {
  if (answer.isEdited) {
    for (const [name, value] of Object.entries(values)) markSeen(form, name, value);
    keep(form);
  }
  await attempt(() => reload("[data-live]", form));
  showAnswer(form, answer);
  if (answer.isEdited) showRefusal(currentForm(form), { message: answer.warning });
}

async function succeedAfterReload(form, answer) {
  if (form) return succeed(form, answer, answer.isEdited ? {} : valuesOf(form));
  await attempt(() => reload());
  showAnswer(form, answer);
}

async function succeed(form, answer, values) {
  if (answer.keepsForm) return succeedLate(form, answer, values);
  const staysFilled = "keep" in form.dataset;
  if (staysFilled) markSent(form, values);
  else markSaved(form);
  if (answer.location) {
    form.dispatchEvent(new Event("leaving"));
    sessionStorage.setItem("message", answer.message);
    return leaveFor(answer.location);
  }
  if (!staysFilled) {
    await attempt(() => reload("[data-live]", form));
    currentForm(form).closest("dialog")?.close();
    discard(form);
  }
  showAnswer(form, answer);
  form.dispatchEvent(new Event("saved"));
}

async function fail(form, refusal) {
  if (refusal.status === "ABORTED" && refusal.field === "revision") {
    await attempt(() => reload("[data-live]", form));
    refusal.message = form.dataset.conflict ?? CONFLICT;
    const conflict = new CustomEvent("conflict", { detail: refusal, cancelable: true });
    if (!currentForm(form).dispatchEvent(conflict)) return;
  } else if (refusal.status === "NOT_FOUND" || refusal.status === "ALREADY_EXISTS") {
    // Someone else may have removed or added what the refusal speaks of.
    await attempt(() => reload("[data-live]", form));
  }
  showRefusal(currentForm(form), refusal);
}

function questionBefore(form, submitter) {
  if (form.matches("#sign-out") && $$("form[method=post]").some(hasUnsavedWork)) {
    return "Sign out without saving what you typed?";
  }
  return submitter?.dataset.confirm;
}

// A form that stays filled in, such as a solution's, may have its answer between the two clicks of a double click.
const lastSent = new WeakMap();

function contentOf(form, submitter) {
  const files = $$("[type=file]", form).flatMap((input) => [...input.files]);
  return [valuesOf(form), submitter?.value, files.map(({ name, size, lastModified }) => [name, size, lastModified])];
}

function isDoublePress(form, content) {
  const last = lastSent.get(form);
  const holdsWork = form.matches("[data-keep]:not(dialog *):has(textarea, [type=file])");
  return holdsWork && last && Date.now() - last.time < DOUBLE_PRESS_MS && isSame(last.content, content);
}

on("submit", "form[method=post]", async (form, event) => {
  event.preventDefault();
  const content = contentOf(form, event.submitter);
  if (form.ariaBusy === "true" || awaitsOutcome(form) || isDoublePress(form, content)) return;
  const question = questionBefore(form, event.submitter);
  if (question && !confirm(question)) return;
  form.ariaBusy = "true";
  clearRefusal(form);
  clearClashes(form);
  const values = valuesOf(form);
  let answer;
  try {
    answer = await send(form, event.submitter);
    if (!answer) return;
    lastSent.set(form, { content, time: Date.now() });
    await succeed(currentForm(form), answer, values);
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    await fail(form, refusal);
  } finally {
    if (!answer?.location) form.ariaBusy = null;
  }
});

// A form that is being saved takes no more changes, so that "Saved" covers all that it shows.
const BEING_SAVED = "form[aria-busy=true]:not([data-keep])";
on("beforeinput", BEING_SAVED, (_, event) => event.preventDefault());
for (const type of ["click", "mousedown", "keydown"]) {
  on(type, `${BEING_SAVED} :is(select, [type=radio], [type=checkbox])`, (_, event) => {
    if (event.key !== "Tab" && event.key !== "Escape") event.preventDefault();
  });
}

addEventListener("pageshow", () => $$("[aria-busy]").forEach((form) => (form.ariaBusy = null)));
settleEarlierRequests(succeedAfterReload);
