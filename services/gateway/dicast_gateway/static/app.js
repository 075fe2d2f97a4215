// What every page shares. Markup asks for it with attributes:
//
//   form[method=post]   is sent without leaving the page, so a refusal keeps what was typed
//   data-target         on such a form: where the answer's HTML goes
//   data-keep           on such a form: it stays open and filled in after success
//   data-field          around an input: the API's name for it, by which a refusal marks it
//   data-if-changed     around inputs: they are sent only if changed, so that an old page undoes nobody's change
//   data-confirm        on a submit button: the question to ask first
//   data-live           a part of the page that is loaded again after a change
//   data-refresh        on such a part: it is also loaded again every few seconds
//   data-revision       the problem's revision as the page shows it, which every form sends
//   data-open, -fill    a button opens a dialog, and fills in its fields and [data-show] texts
//   data-expand         a button in a table loads a row of details

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) attempt(() => handle(element, event));
  }, true);
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    toast(error.message, true);
  }
}

export class Refusal extends Error {
  constructor({ message, field = "", status = "" }) {
    super(message);
    Object.assign(this, { field, status });
  }
}

const SIGNED_OUT = "You are no longer signed in. Sign in again in another tab, and what you typed here is kept.";
const CONFLICT = "The tests changed in the meantime, so nothing was saved. The page now shows the change; check, and try again.";
const UNREACHABLE = "dicast cannot be reached. Check the network and try again; what you typed is kept.";

// XMLHttpRequest, because fetch does not report the progress of an upload.
export function request(address, { body, type = "json", progress } = {}) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open(body ? "POST" : "GET", address);
    call.setRequestHeader("X-Part", "yes");
    if (progress) call.upload.onprogress = (event) => progress(event.loaded / event.total);
    call.onerror = () => reject(new Refusal({ message: UNREACHABLE }));
    call.onload = () => {
      const isJson = call.getResponseHeader("Content-Type") === "application/json";
      if (call.status === 200) resolve(type === "json" ? JSON.parse(call.responseText) : call.responseText);
      else if (call.status === 401) reject(new Refusal({ message: SIGNED_OUT }));
      else reject(new Refusal(isJson ? JSON.parse(call.responseText).error : { message: UNREACHABLE }));
    };
    call.send(body);
  });
}

let toastTimer;
export function toast(message, bad = false) {
  Object.assign($("#toast"), { textContent: message, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), bad ? 10000 : 4000);
}

// Only for HTML from our own templates, which escape users' text.
export function insert(element, html) {
  element.innerHTML = html;
  prepare(element);
}

function prepare(root) {
  for (const time of $$("time", root)) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  $$("[data-events]", root).forEach(watch);
  $("[data-first]", root)?.click();
}

export const refresh = (parts) => attempt(() => reload(parts));

export async function reload(parts = "[data-live]") {
  const page = new DOMParser().parseFromString(await request(location.href, { type: "text" }), "text/html");
  for (const part of $$(parts)) {
    const fresh = page.getElementById(part.id);
    if (!fresh) continue;
    const ticked = $$("input[type=radio]:checked", part).filter((input) => !input.defaultChecked);
    part.replaceWith(fresh);
    for (const { name, value } of ticked) $(`[name="${name}"][value="${value}"]`, fresh).checked = true;
    prepare(fresh);
  }
  document.dispatchEvent(new Event("reloaded"));
}

// Forms

export function bodyOf(form, submitter) {
  const body = new FormData(form, submitter);
  const areas = [...form.elements].filter((element) => element.matches("textarea"));
  // As a plain field, the browser would send every line end as CRLF.
  areas.forEach((area) => body.delete(area.name));
  areas.forEach((area) => body.append(area.name, new Blob([area.value])));
  for (const input of $$("[data-if-changed] input", form)) {
    if (input.type === "radio" ? input.checked && input.defaultChecked : input.value === input.defaultValue) body.delete(input.name);
  }
  body.set("revision", $("[data-revision]")?.dataset.revision ?? "");
  form.dispatchEvent(new CustomEvent("sending", { detail: body }));
  return body;
}

export function clearRefusal(form) {
  $$("[aria-invalid]", form).forEach((input) => input.removeAttribute("aria-invalid"));
  $$(".refusal", form).forEach((line) => (line.textContent = ""));
}

export function showRefusal(form, { message, field }) {
  const line = form.isConnected && $(".refusal", form);
  if (!line) return toast(message, true);
  line.textContent = message;
  const inputs = field ? $$(`[data-field="${CSS.escape(field)}"] :is(input:not([type=radio]), textarea, select)`, form) : [];
  const input = inputs.find((each) => each.offsetParent);
  input?.setAttribute("aria-invalid", "true");
  input?.focus();
}

async function send(form, submitter) {
  const bar = $("progress", form);
  const progress = bar && ((share) => (share < 1 ? (bar.value = share) : bar.removeAttribute("value")));
  if (bar) Object.assign(bar, { hidden: false, value: 0 });
  try {
    return await request(form.getAttribute("action"), { body: bodyOf(form, submitter), progress });
  } finally {
    if (bar) bar.hidden = true;
  }
}

async function succeed(form, answer) {
  if (answer.location) {
    form.dispatchEvent(new Event("leaving"));
    sessionStorage.setItem("message", answer.message);
    return location.assign(answer.location);
  }
  const keep = "keep" in form.dataset;
  if (!keep) {
    await attempt(reload);
    form.closest("dialog")?.close();
    form.reset();
  }
  if (answer.html) {
    const target = document.getElementById(form.dataset.target);
    insert(target, answer.html);
    target.closest("dialog")?.showModal();
  }
  if (answer.message) toast(answer.message);
  form.dispatchEvent(new Event("saved"));
}

on("submit", "form[method=post]", async (form, event) => {
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  clearRefusal(form);
  let leaving = false;
  try {
    const answer = await send(form, event.submitter);
    leaving = Boolean(answer.location);
    await succeed(form, answer);
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    if (refusal.status === "ABORTED" && refusal.field === "revision") {
      await attempt(reload);
      refusal.message = form.dataset.conflict ?? CONFLICT;
      if (!form.dispatchEvent(new CustomEvent("conflict", { detail: refusal, cancelable: true }))) return;
    }
    showRefusal(form, refusal);
  } finally {
    if (!leaving) form.ariaBusy = null;
  }
});

addEventListener("pageshow", () => $$("[aria-busy]").forEach((form) => (form.ariaBusy = null)));
on("reset", "form", (form) => $$(".chosen", form).forEach((name) => (name.textContent = "")));
on("change", ".picker input[name]", (input) => ($(".chosen", input.parentElement).textContent = [...input.files].map((file) => file.name).join(", ")));
$("#sign-out")?.addEventListener("leaving", () => sessionStorage.clear());

on("input", "[data-suggests]", (input) => {
  const other = input.form.elements[input.dataset.suggests];
  if (other.value !== (other.dataset.suggested ?? "")) return;
  const words = input.value.normalize("NFD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z0-9]+/g) ?? [];
  other.value = other.dataset.suggested = words.join("-").slice(0, 64);
});

// Dialogs

export function openDialog(id, values) {
  const dialog = document.getElementById(id);
  const form = $("form", dialog);
  clearRefusal(form);
  if (values) form.reset();
  for (const [name, value] of Object.entries(values ?? {})) {
    const input = form.elements[name];
    if (input) input[input.type === "checkbox" ? "checked" : "value"] = value;
    if (input?.type === "textarea") input.untouched = input.value;
    $$(`[data-show="${name}"]`, form).forEach((text) => (text.textContent = value));
  }
  dialog.showModal();
  return form;
}

on("click", "[data-open]", ({ dataset }) => openDialog(dataset.open, dataset.fill && JSON.parse(dataset.fill)));
// Escape is easily pressed, so it does not throw away typed text or secrets without a word.
const hasTypedText = (dialog) => $$("textarea", dialog).some((area) => area.value !== (area.untouched ?? ""));
on("cancel", "dialog", (dialog, event) => {
  if (event.target !== dialog) return; // a file picker's
  const question = dialog.id === "secrets" ? "Close this? It cannot be shown again." : hasTypedText(dialog) && "Close without saving what you typed?";
  if (question && !confirm(question)) event.preventDefault();
});
addEventListener("beforeunload", (event) => {
  if ($$("dialog[open]").some((dialog) => dialog.id === "secrets" || hasTypedText(dialog))) event.preventDefault();
});
on("click", "[data-close]", (button) => button.closest("dialog").close());

// Files

on("click", "[data-copy]", async (button) => {
  const text = $("pre", button.closest(".file"));
  if (navigator.clipboard) await navigator.clipboard.writeText(text.textContent);
  else { // Plain HTTP, as in many classrooms, has no clipboard API.
    getSelection().selectAllChildren(text);
    document.execCommand("copy");
    getSelection().empty();
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

export async function toggleDetail(button, address) {
  const row = button.closest("tr");
  const opening = button.ariaExpanded !== "true";
  const html = opening && (await request(address, { type: "text" }));
  if (row.nextElementSibling?.matches(".detail")) row.nextElementSibling.remove();
  button.ariaExpanded = opening;
  if (!opening) return;
  const detail = Object.assign(document.createElement("tr"), { className: "detail" });
  insert(Object.assign(detail.insertCell(), { colSpan: row.cells.length }), html);
  row.after(detail);
}

on("click", "[data-expand]", (button) => toggleDetail(button, button.dataset.expand));

// Live results

// A browser has only six connections to a server, so a tab watches only while it is in sight.
function watch(section) {
  if (!section.isConnected) return;
  if (document.hidden) {
    document.addEventListener("visibilitychange", () => watch(section), { once: true });
    return;
  }
  const [notice, content] = section.children;
  const source = new EventSource(section.dataset.events);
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

prepare(document);
if (sessionStorage.getItem("message")) toast(sessionStorage.getItem("message"));
sessionStorage.removeItem("message");
