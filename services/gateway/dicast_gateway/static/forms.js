// Sending a form without leaving the page, and acting on the answer.
import { clearClashes, showClashes } from "./clashes.js";
import "./dialogs.js";
import { valuesOf } from "./fields.js";
import { reload } from "./live.js";
import { $, $$, Refusal, attempt, inViewersZone, insert, on, toast } from "./page.js";
import { checkChosenFiles } from "./pickers.js";
import { clearRefusal, showRefusal } from "./refusals.js";
import { request } from "./requests.js";
import { changedNames, currentForm, discard, hasUnsavedWork, leaveFor, markSaved, markSent, seenIn } from "./unsaved.js";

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
  for (const input of $$("[data-if-changed] input", form)) {
    if (input.type === "radio" ? input.checked && input.defaultChecked : input.value === input.defaultValue) body.delete(input.name);
  }
  const seen = seenIn(form);
  for (const name of changedNames(form)) {
    body.append("changed", name);
    seen[name].forEach((text) => body.append(`seen.${name}`, exactly(text)));
  }
  body.set("revision", $("[data-revision]")?.dataset.revision ?? "");
  form.dispatchEvent(new CustomEvent("sending", { detail: body }));
  return body;
}

async function post(form, body) {
  const bar = $("progress", form);
  const progress = bar && ((share) => (share < 1 ? (bar.value = share) : bar.removeAttribute("value")));
  if (bar) Object.assign(bar, { hidden: false, value: 0 });
  try {
    return await request(form.getAttribute("action"), { body, progress });
  } finally {
    if (bar) bar.hidden = true;
  }
}

// Returns the answer, or null if the gateway asked a question and the person said no.
async function send(form, submitter) {
  await checkChosenFiles(form);
  const body = bodyOf(form, submitter);
  let answer = await post(form, body);
  while (answer.question) {
    if (!confirm(inViewersZone(answer.question))) return null;
    body.append("agreed", answer.agreement);
    answer = await post(form, body);
  }
  if (answer.clashes) throw showClashes(form, answer);
  return answer;
}

async function succeed(form, answer, values) {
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
  if (answer.html) {
    const target = document.getElementById(form.dataset.target);
    insert(target, answer.html);
    target.closest("dialog")?.showModal();
  }
  if (answer.message) toast(answer.message);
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

on("submit", "form[method=post]", async (form, event) => {
  event.preventDefault();
  const question = questionBefore(form, event.submitter);
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  clearRefusal(form);
  clearClashes(form);
  const values = valuesOf(form);
  let answer;
  try {
    answer = await send(form, event.submitter);
    if (answer) await succeed(form, answer, values);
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

on("input", "[data-suggests]", (input) => {
  const other = input.form.elements[input.dataset.suggests];
  if (other.value !== (other.dataset.suggested ?? "")) return;
  const words = input.value.normalize("NFD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g) ?? [];
  other.value = words.join("-").slice(0, 64);
  other.dataset.suggested = other.value;
});
