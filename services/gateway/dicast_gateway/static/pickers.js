// Choosing files to send.
import { $, $$, Refusal, on } from "./page.js";

function showChosen(input) {
  const names = [...input.files].map((file) => file.name);
  $(".chosen", input.parentElement).textContent = names.join(", ");
}

on("change", ".picker input[name]", showChosen);
on("reset", "form", (form) => $$(".chosen", form).forEach((name) => (name.textContent = "")));

// Chromium refuses to read a file that was saved again after it was chosen. Firefox reads the new bytes, but still gives
// the old size, so only counting them shows the change.
async function isAsChosen(file) {
  try {
    let size = 0;
    await file.stream().pipeTo(new WritableStream({ write: (bytes) => (size += bytes.length) }));
    return size === file.size;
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
