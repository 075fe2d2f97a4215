// The statement editor: its preview and its images.
import { $, $$, Refusal, insert, keep, on, request } from "./app.js";
import "./samples.js";

const form = $("#statement");
const text = form.elements.statement;

// Preview

let timer;
let latestBody;
async function preview() {
  const body = new FormData();
  body.append("statement", new Blob([text.value]));
  latestBody = body;
  try {
    const { html } = await request($("#preview").dataset.from, { body });
    if (body === latestBody) insert($("#preview"), html);
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    $("#preview").textContent = refusal.message;
  }
}
function previewSoon() {
  clearTimeout(timer);
  timer = setTimeout(preview, 200);
}
text.addEventListener("input", previewSoon);
form.addEventListener("restored", previewSoon);
form.addEventListener("clashing", previewSoon);
document.addEventListener("reloaded", previewSoon); // an image may have changed
preview();

// Images

const imageNames = () => $$("#images li").map((item) => item.dataset.name);

// Until the person has placed the cursor it stands at the very start, where an image would spoil a heading.
let hasCursor = false;
text.addEventListener("focus", () => (hasCursor = true));

function insertImage(name) {
  const image = `![](${name})`;
  const end = text.value.trimEnd().length;
  if (hasCursor || !text.value) text.setRangeText(image, text.selectionStart, text.selectionEnd, "end");
  else text.setRangeText(`\n\n${image}`, end, end, "end");
  text.focus();
  keep(form);
  previewSoon();
}
on("click", "[data-insert]", (button) => insertImage(button.closest("li").dataset.name));

const upload = $("#image-upload");
let namesBeforeUpload = [];
on("change", "input[name=image]", (input) => input.files.length && upload.requestSubmit());
upload.addEventListener("sending", () => {
  namesBeforeUpload = imageNames();
  upload.reset(); // so that the same file can be chosen again
  $("input[name=image] ~ .chosen").textContent = "";
});
upload.addEventListener("saved", () => {
  const newest = imageNames().at(-1);
  const isNew = newest && !namesBeforeUpload.includes(newest);
  if (isNew && !text.value.includes(`](${newest}`)) insertImage(newest);
});
on("sending", "#image-removal", (_, { detail: body }) => body.append("statement", new Blob([text.value])));
