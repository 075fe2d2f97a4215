// The statement editor.
import { $, $$, Refusal, insert, on, request } from "./app.js";

const form = $("#statement");
const text = form.elements.statement;

// Unsaved changes

const values = () => ({
  ...Object.fromEntries(["title", "statement", "time_limit_ms", "memory_limit_mb"].map((name) => [name, form.elements[name].value])),
  samples: JSON.stringify($$("#samples [name]").map((input) => input.value)),
});
let saved = values();
const changed = () => Object.entries(values()).filter(([name, value]) => value !== saved[name]).map(([name]) => name);

// The revision that the text is based on. It moves past someone else's change only once the editor has been told.
const shownRevision = () => Number($("#images").dataset.revision);
let base = shownRevision();
form.addEventListener("sending", ({ detail: body }) => {
  body.set("revision", base);
  changed().forEach((name) => body.append("changed", name));
});
form.addEventListener("conflict", () => {
  base = shownRevision();
  $("#theirs").hidden = false;
});
on("saved", "#image-upload, #image-removal", () => shownRevision() === base + 1 && base++);
form.addEventListener("leaving", () => (saved = values()));
addEventListener("beforeunload", (event) => changed().length && event.preventDefault());

// Preview

let timer, latest;
async function preview() {
  const body = (latest = new FormData());
  body.append("statement", new Blob([text.value]));
  try {
    const { html } = await request($("#preview").dataset.from, { body });
    if (body === latest) insert($("#preview"), html);
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    $("#preview").textContent = refusal.message;
  }
}
text.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(preview, 200);
});
preview();

// Images

function insertImage(item) {
  text.setRangeText(`![](${item.dataset.name})`, text.selectionStart, text.selectionEnd, "end");
  text.focus();
  preview();
}
on("click", "[data-insert]", (button) => insertImage(button.closest("li")));
on("change", "[name=image]", (input) => input.files.length && input.form.requestSubmit());
$("#image-upload").addEventListener("sending", ({ target }) => target.reset()); // so the same file can be chosen again
$("#image-upload").addEventListener("saved", () => {
  $("[name=image] ~ .chosen").textContent = "";
  insertImage($("#images li:last-child"));
});

// Samples

function renumber() {
  const samples = $$("#samples > li");
  samples.forEach((sample, index) => {
    $("h3", sample).textContent = `Sample ${index + 1}`;
    $("[data-move=up]", sample).disabled = index === 0;
    $("[data-move=down]", sample).disabled = index === samples.length - 1;
  });
}
on("click", "#add-sample", () => {
  $("#samples").append($("#new-sample").content.cloneNode(true));
  renumber();
  $("#samples > li:last-child textarea").focus();
});
on("click", "[data-move]", (button) => {
  const sample = button.closest("li");
  if (button.dataset.move === "up") sample.after(sample.previousElementSibling);
  else if (button.dataset.move === "down") sample.before(sample.nextElementSibling);
  else sample.remove();
  renumber();
  if (!sample.isConnected) $("#add-sample").focus();
  else if (button.disabled) $("[data-move]:enabled", sample).focus();
});
renumber();
