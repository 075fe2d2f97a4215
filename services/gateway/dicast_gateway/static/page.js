// Finding and making elements, listening to them, and short messages.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

// The username in the page's header, or "" if it has none.
export const user = document.body.dataset.user;

export class Refusal extends Error {
  constructor({ message, field = "", status = "" }) {
    super(message);
    Object.assign(this, { field, status });
  }
}

// Listens to all elements that match, also those that are added later.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) attempt(() => handle(element, event));
  }, true);
}

export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    toast(error.message, true);
  }
}

let toastTimer;
// Good news goes away by itself. Bad news stays until it is dismissed, or the person tries something else.
export function toast(message, bad = false) {
  clearTimeout(toastTimer);
  $("#toast").className = bad ? "bad" : "good";
  $("#toast").textContent = inViewersZone(message);
  if (bad) $("#toast").append(element("button", { ariaLabel: "Dismiss", onclick: () => clearToast("bad") }));
  else toastTimer = setTimeout(() => clearToast("good"), 4000);
}

export function clearToast(kind) {
  $(`#toast.${kind}`)?.replaceChildren();
}

// A string among the children becomes text.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Only for HTML from our own templates, which escape users' text.
export function insert(parent, html) {
  parent.innerHTML = html;
  prepare(parent);
}

export const timeInWords = (moment) => new Date(moment).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

// A sentence gives a time in the form of dicast/times.py. Older lines of the record have it as JSON.
const TIME_IN_A_SENTENCE = /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC|"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)[.\d]*Z"/g;

export function inViewersZone(sentence) {
  return sentence.replace(TIME_IN_A_SENTENCE, (text, day, time, jsonDay, jsonTime) => {
    const moment = new Date(`${day ?? jsonDay}T${time ?? jsonTime}Z`);
    if (Number.isNaN(moment.getTime())) return text;
    return moment.toLocaleString([], { dateStyle: "medium", timeStyle: moment.getSeconds() ? "medium" : "short" });
  });
}

// Gives a moment as a datetime-local input holds it, in the viewer's zone.
export function localTime(moment) {
  const date = new Date(moment);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

// Finds the elements that match in `root`, which may itself be one.
const within = (selector, root) => (root.matches?.(selector) ? [root] : $$(selector, root));

// Readies new markup. Other modules add their part by listening to "prepared".
export function prepare(root) {
  for (const time of within("time", root)) time.textContent = timeInWords(time.dateTime);
  for (const sentence of within("[data-times]", root)) sentence.textContent = inViewersZone(sentence.textContent);
  for (const input of within("input[data-time]", root)) {
    if (input.dataset.time) input.defaultValue = localTime(input.dataset.time);
  }
  document.dispatchEvent(new CustomEvent("prepared", { detail: root }));
  within("[data-first]", root)[0]?.click();
}
