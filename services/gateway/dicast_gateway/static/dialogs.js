// Opening and closing dialogs.
import { asFieldValue, setField } from "./fields.js";
import { $, $$, on } from "./page.js";
import { clearRefusal } from "./refusals.js";
import { holdsOnlyCopy } from "./secrets.js";
import { discard, hasUnsavedWork, startFromHere } from "./unsaved.js";

const NOT_TAKEN_AWAY = "Close this? You have not saved, printed or copied it, and it cannot be shown again.";

// `values` are what is saved now, and changes count from them. They also go into the texts with data-show.
export function openDialog(id, values = {}) {
  const dialog = document.getElementById(id);
  const form = $("form", dialog);
  clearRefusal(form);
  discard(form);
  for (const [name, value] of Object.entries(values)) {
    setField(form, name, asFieldValue(value));
    $$(`[data-show="${name}"]`, form).forEach((text) => (text.textContent = value));
  }
  startFromHere(form);
  dialog.showModal();
  return form;
}

on("click", "[data-open]", ({ dataset }) => openDialog(dataset.open, dataset.fill && JSON.parse(dataset.fill)));
on("click", "[data-close]", (button) => {
  const dialog = button.closest("dialog");
  if (dialog.id !== "secrets" || !holdsOnlyCopy() || confirm(NOT_TAKEN_AWAY)) dialog.close();
});

function questionBeforeClosing(dialog) {
  if (dialog.id === "secrets") return holdsOnlyCopy() ? NOT_TAKEN_AWAY : "";
  return $$("form", dialog).some(hasUnsavedWork) ? "Close without saving what you typed?" : "";
}

function askBeforeClosing(dialog, event) {
  const question = questionBeforeClosing(dialog);
  if (!question) return;
  event.preventDefault();
  if (confirm(question)) dialog.close();
}

// Escape is easily pressed. Its key is handled too, since a browser lets a page refuse only the first "cancel".
on("keydown", "dialog", (dialog, event) => event.key === "Escape" && askBeforeClosing(dialog, event));
on("cancel", "dialog", (dialog, event) => event.target === dialog && askBeforeClosing(dialog, event));
on("close", "dialog", (dialog) => dialog.open || $$("form", dialog).forEach(discard));
