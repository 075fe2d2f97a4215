// Choosing files to send.
import { $, $$, Refusal, on } from "./page.js";

function showChosen(input) {
  const names = [...input.files].map((file) => file.name);
  $(".chosen", input.parentElement).textContent = names.join(", ");
}

on("change", ".picker input[name]", showChosen);
on("reset", "form", (form) => $$(".chosen", form).forEach((name) => (name.textContent = "")));

// Some browsers refuse to read a file that was saved again after it was chosen, and others send a wrong part of it.
async function isAsChosen(file) {
  try {
    const tail = await file.slice(Math.max(file.size - 1, 0)).arrayBuffer();
    return tail.byteLength === Math.min(file.size, 1);
  } catch {
    return false;
  }
}

export async function checkChosenFiles(form) {
  for (const input of [...form.elements].filter((control) => control.type === "file")) {
    for (const file of input.files) {
      if (await isAsChosen(file)) continue;
      input.value = "";
      showChosen(input);
      const message = `${file.name} has changed since you chose it, so nothing was sent. Choose it again.`;
      throw new Refusal({ message, field: input.closest("[data-field]")?.dataset.field });
    }
  }
}
