// Where someone else changed the same part of a form, this shows both versions and lets the person choose.
import { controlsOf, setField, valuesOf } from "./fields.js";
import { $, $$, Refusal, element, timeInWords } from "./page.js";
import { clearRefusal } from "./refusals.js";
import { keep, markSeen, showPresent } from "./unsaved.js";

const CHOOSE = "Nothing was saved yet, because someone else changed the same part. Choose a version, and save again.";

const captionOf = (control) => $("span", control.closest("label") ?? control)?.firstChild.textContent ?? control.ariaLabel;

function labelOf(form, name) {
  const [control] = controlsOf(form, name);
  if (!control) return "";
  const isOneOfSeveral = controlsOf(form, name).length > 1;
  const legend = $("legend", control.closest("fieldset") ?? control)?.textContent;
  return (isOneOfSeveral ? legend : captionOf(control)) ?? legend ?? "";
}

function subjectOf(form, names) {
  const label = labelOf(form, names[0]);
  const part = controlsOf(form, names[0])[0]?.closest("[data-part]")?.dataset.part;
  if (part) return names.length > 1 ? part : `“${label}” of ${part}`;
  return label ? `“${label}”` : "this";
}

// Gives a field's value as the form would show it.
function inWords(form, name, value) {
  const controls = controlsOf(form, name);
  const [first] = controls;
  if (first?.type === "checkbox" && controls.length === 1) return value.length ? "Yes" : "No";
  const words = value.map((text) => {
    if (first?.type === "datetime-local") return text && timeInWords(text);
    if (first?.matches("select")) return [...first.options].find((option) => option.value === text)?.text ?? text;
    const choice = controls.find((control) => control.matches("[type=radio], [type=checkbox]") && control.value === text);
    return choice ? captionOf(choice) : text;
  });
  return words.join(", ");
}

// A page's script can give its own words on "describing", as `detail.text`.
function describe(form, names, values, isMine) {
  const detail = { names, values, isMine };
  form.dispatchEvent(new CustomEvent("describing", { detail }));
  if ("text" in detail) return detail.text;
  if (names.length === 1) return inWords(form, names[0], values[names[0]] ?? []);
  const lines = names.map((name) => `${labelOf(form, name)}: ${inWords(form, name, values[name] ?? [])}`);
  return lines.join("\n");
}

function version(heading, text) {
  const shown = element("pre", { tabIndex: 0 }, text || element("i", {}, "Nothing"));
  return element("div", { className: "file" }, element("header", {}, heading), shown);
}

// `choices` has a function for each button's name.
function panel(title, mine, theirs, choices) {
  const buttons = element("div", { className: "head" });
  const versions = element("div", { className: "pair" }, version("Yours", mine), version("Theirs", theirs));
  const shown = element("div", { className: "clash stack tight", role: "group", ariaLabel: title });
  shown.append(element("b", {}, title), versions, buttons);
  for (const [name, choose] of Object.entries(choices)) {
    const button = element("button", { type: "button" }, name);
    button.addEventListener("click", () => {
      const { form } = button;
      shown.remove();
      choose();
      keep(form);
      if (!$(".clash", form)) clearRefusal(form);
      ($(".clash button", form) ?? $$("button:not([type=button])", form).at(-1)).focus();
    });
    buttons.append(button);
  }
  return shown;
}

function take(form, name, value) {
  setField(form, name, value);
  controlsOf(form, name)[0]?.dispatchEvent(new Event("input", { bubbles: true }));
}

// Returns the panel for fields that are chosen as a whole.
function fieldPanel(form, title, names, present) {
  const haveSeen = () => names.forEach((name) => markSeen(form, name, present[name]));
  return panel(title, describe(form, names, valuesOf(form), true), describe(form, names, present, false), {
    "Keep mine": haveSeen,
    "Take theirs": () => {
      haveSeen();
      names.forEach((name) => take(form, name, present[name]));
      form.dispatchEvent(new CustomEvent("taken", { detail: names }));
    },
  });
}

// Returns a panel for each passage of a text that both changed. The text changes once all have been chosen.
function passagePanels(form, title, name, passages, present) {
  const chosen = passages.map(({ mine, clashes }) => (clashes ? null : mine));
  const choose = (index, lines) => () => {
    chosen[index] = lines;
    if (chosen.includes(null)) return;
    markSeen(form, name, present[name]);
    take(form, name, [chosen.flat().join("\n")]);
  };
  const panels = passages.flatMap(({ mine, theirs, clashes }, index) => {
    if (!clashes) return [];
    return panel(title, mine.join("\n"), theirs.join("\n"), {
      "Keep mine": choose(index, mine),
      "Take theirs": choose(index, theirs),
      "Keep both": choose(index, [...theirs, ...mine]),
    });
  });
  // The passages are of the text as it was sent, so choosing one later would undo newer typing.
  controlsOf(form, name)[0].addEventListener("input", () => panels.forEach((each) => each.remove()), { once: true });
  return panels;
}

export const clearClashes = (form) => $$(".clash", form).forEach((each) => each.remove());

// Returns the refusal that goes with them.
export function showClashes(form, { clashes, present }) {
  const clashing = clashes.flatMap(({ names }) => names);
  showPresent(form, Object.fromEntries(Object.entries(present).filter(([name]) => !clashing.includes(name))));
  form.dispatchEvent(new Event("clashing"));
  for (const { names, passages } of clashes) {
    const [name] = names;
    const title = `Someone else also changed ${subjectOf(form, names)}`;
    const panels = passages.length ? passagePanels(form, title, name, passages, present) : [fieldPanel(form, title, names, present)];
    const control = controlsOf(form, name)[0];
    const place = control?.closest(".pair, .row") ?? control?.closest("fieldset, .field, .choice");
    if (place?.offsetParent) place.after(...panels);
    else $(".refusal", form).closest("form > *").before(...panels);
  }
  $(".clash button", form).focus();
  $(".clash", form).scrollIntoView({ block: "center" });
  return new Refusal({ message: form.dataset.clash ?? CHOOSE });
}
