// Lists whose options come from a search, or depend on another list.
import { $, $$, element, on, request } from "./app.js";

const TYPING_PAUSE_MS = 200;
const NO_MATCH = "Nothing matches";
const BETWEEN_NAMES = /[\s,]+/;
let typingTimer;

const listOf = (box) => $("select", box.closest(".chooser"));

// The first option stands for no choice, and stays.
function showOptions(list, options, chosen) {
  list.replaceChildren(list.options[0], ...options);
  list.value = chosen;
  list.dispatchEvent(new Event("change", { bubbles: true }));
}

// Until a search has found something, the list holds what was typed. A form that is sent then must not mean "any".
function showTyped(list, text, words) {
  showOptions(list, [new Option(words, text)], text);
}

async function optionsAt(address, text) {
  const html = await request(`${address}?${new URLSearchParams({ q: text })}`, { type: "text" });
  return [...element("select", { innerHTML: html }).options];
}

const optionsFor = (box, text) => optionsAt(box.dataset.search, text);

function pauseInTyping() {
  clearTimeout(typingTimer);
  return new Promise((resolve) => (typingTimer = setTimeout(resolve, TYPING_PAUSE_MS)));
}

async function search(box) {
  const text = box.value.trim();
  const options = await optionsFor(box, text);
  if (box.value.trim() !== text) return;
  const first = options.find((option) => !option.disabled);
  if (text && !first) {
    showTyped(listOf(box), text, NO_MATCH);
    box.setCustomValidity(NO_MATCH);
    return;
  }
  showOptions(listOf(box), options, text ? first.value : "");
}

on("input", "[data-search]", async (box) => {
  const text = box.value.trim();
  box.setCustomValidity("");
  if (text) showTyped(listOf(box), text, "Searching…");
  else showOptions(listOf(box), [], "");
  await pauseInTyping();
  await search(box);
});

on("keydown", "[data-search]", async (box, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  clearTimeout(typingTimer);
  await search(box);
  if (box.form.method === "get" && listOf(box).length <= 2) box.form.requestSubmit();
  else listOf(box).focus();
});

on("change", ".chooser select", (list) => $("[data-search]", list.parentElement).setCustomValidity(""));

// A dialog that is opened again offers what it did at first, and not what the last search found.
on("reset", "dialog form", async (form) => {
  for (const box of $$("[data-search]", form).filter((each) => each.value)) {
    const options = await optionsFor(box, "");
    if (!box.value) showOptions(listOf(box), options, "");
  }
});

// A kept choice may not be among the options that the page came with.
on("restoring", "form", async (form, { detail: values }) => {
  for (const box of $$("[data-search]", form)) {
    const list = listOf(box);
    const [kept] = values[list.name] ?? [];
    if (!kept || [...list.options].some((option) => option.value === kept)) continue;
    const option = new Option(kept, kept);
    list.append(option);
    option.text = (await optionsFor(box, kept)).find(({ value }) => value === kept)?.text ?? kept;
  }
});

// A field of several names gets a button for each account that matches the name being typed.
async function suggest(field) {
  const place = $(`[data-suggestions-for="${field.name}"]`, field.form);
  if (!place) return;
  await pauseInTyping();
  const typed = field.value;
  const names = typed.split(BETWEEN_NAMES);
  const options = await optionsAt(place.dataset.source, names.pop());
  if (field.value !== typed) return;
  const offered = options.filter((option) => !names.includes(option.value));
  place.replaceChildren(...offered.map(({ value, text, disabled }) => (
    element("button", { type: "button", className: "quiet", value, textContent: text, disabled })
  )));
}

for (const type of ["input", "focusin"]) on(type, "form:has([data-suggestions-for]) input", suggest);

on("click", "[data-suggestions-for] button", (button) => {
  const field = button.form.elements[button.parentElement.dataset.suggestionsFor];
  const earlier = field.value.split(BETWEEN_NAMES).slice(0, -1).filter(Boolean);
  field.value = `${[...earlier, button.value].join(" ")} `;
  button.remove();
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
});

// A list with data-newest offers the versions of the problem that its form has chosen.
function offerVersions(form) {
  const list = $("select[data-newest]", form);
  if (!list) return;
  const newest = JSON.parse(list.dataset.newest)[form.elements.problem.value] ?? 0;
  for (const option of list.options) {
    option.disabled = Number(option.value) > newest;
    option.hidden = option.disabled;
  }
  if (Number(list.value) > newest) list.value = "";
}

on("change", "select[name=problem]", ({ form }) => offerVersions(form));
on("focusin", "select[data-newest]", ({ form }) => offerVersions(form));
$$("form").forEach(offerVersions);
