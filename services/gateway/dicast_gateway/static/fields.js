// A form's fields as data. A field is all the controls that share a name, and its value is a list of strings.
import { localTime } from "./page.js";

const NEVER_KEPT = "button, fieldset, [type=file], [type=password], [type=hidden]:not([data-tracked]), [data-transient]";
const isTickable = (control) => control.type === "checkbox" || control.type === "radio";

export const isSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);
export const controlsOf = (form, name) => [...form.elements].filter((control) => control.name === name);

// A time is typed in the viewer's zone, and is sent and kept in UTC.
function inUtc(control, text) {
  if (control.type !== "datetime-local") return text;
  const moment = new Date(text);
  return isNaN(moment) ? text : moment.toISOString();
}

function valueNow(control) {
  if (isTickable(control)) return control.checked ? [control.value] : [];
  return [inUtc(control, control.value)];
}

function valueInMarkup(control) {
  if (isTickable(control)) return control.defaultChecked ? [control.value] : [];
  if (control.matches("select")) {
    const options = [...control.options];
    const chosen = options.find((option) => option.defaultSelected) ?? options[0];
    return [chosen?.value ?? ""];
  }
  return [inUtc(control, control.defaultValue.replace(/\r\n?/g, "\n"))];
}

function collect(form, valueOf) {
  const values = {};
  for (const control of form.elements) {
    if (!control.name || control.matches(NEVER_KEPT)) continue;
    values[control.name] = [...(values[control.name] ?? []), ...valueOf(control)];
  }
  return values;
}

export const valuesOf = (form) => collect(form, valueNow);
export const valuesInMarkup = (form) => collect(form, valueInMarkup);

export function setField(form, name, value) {
  controlsOf(form, name).forEach((control, index) => {
    const text = value[index] ?? "";
    if (isTickable(control)) control.checked = value.includes(control.value);
    else if (control.type === "datetime-local") control.value = text && localTime(text);
    else if (control.matches("select") && ![...control.options].some((option) => option.value === text)) return;
    else if (control.value !== text) control.value = text;
  });
}

// Takes a value as JSON gives it: a text, a number, a list, or true for a ticked box.
export function asFieldValue(value) {
  if (typeof value === "boolean") return value ? ["yes"] : [];
  return [value ?? ""].flat().map(String);
}
