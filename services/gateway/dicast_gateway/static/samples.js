// The samples in the statement editor. pages/samples.py explains their keys and fields.
import { $, $$, keep, on } from "./app.js";

const form = $("#statement");
const order = $("[name=samples]", form);
const samples = () => $$("#samples > li");
const sampleOf = (key) => samples().find((sample) => sample.dataset.key === key);
const removalOf = (sample) => $("[type=checkbox]", sample);
const keysIn = (text) => text.split(" ").filter(Boolean);

function addSample(key) {
  const sample = $("#new-sample").content.firstElementChild.cloneNode(true);
  sample.dataset.key = key;
  for (const control of $$("[name]", sample)) control.name += key;
  $("#samples").append(sample);
  return sample;
}

// A removed sample stays in sight until the form is saved, so that it can be put back.
function showSamples() {
  const all = samples();
  const staying = all.filter((sample) => !removalOf(sample).checked);
  for (const sample of all) {
    const isRemoved = removalOf(sample).checked;
    sample.dataset.part = isRemoved ? "this sample" : `Sample ${staying.indexOf(sample) + 1}`;
    $("h3", sample).textContent = isRemoved ? "Removed sample" : sample.dataset.part;
    $("[data-remove]", sample).textContent = isRemoved ? "Put back" : "Remove";
    $("[data-move=up]", sample).disabled = isRemoved || sample === staying[0];
    $("[data-move=down]", sample).disabled = isRemoved || sample === staying.at(-1);
    for (const area of $$("textarea", sample)) area.readOnly = isRemoved;
  }
}

function noteChange() {
  order.value = samples().map((sample) => sample.dataset.key).join(" ");
  showSamples();
  keep(form);
}

// Samples that the order does not name go last.
function followOrder() {
  $("#samples").prepend(...keysIn(order.value).map(sampleOf).filter(Boolean));
  noteChange();
}

on("click", "#add-sample", () => {
  const sample = addSample(`new-${crypto.getRandomValues(new Uint32Array(1))[0]}`);
  noteChange();
  $("textarea", sample).focus();
});

on("click", "#samples [data-remove]", (button) => {
  const removal = removalOf(button.closest("li"));
  removal.checked = !removal.checked;
  noteChange();
});

on("click", "#samples [data-move]", (button) => {
  const sample = button.closest("li");
  const staying = samples().filter((each) => !removalOf(each).checked);
  const index = staying.indexOf(sample);
  if (button.dataset.move === "up") staying[index - 1].before(sample);
  else staying[index + 1].after(sample);
  noteChange();
  (button.disabled ? $("[data-move]:enabled", sample) : button).focus();
});

// Unsaved work may be in new samples, and in samples that a colleague has removed since.
function addMissingSamples({ detail: values }) {
  const newKeys = keysIn(values.samples?.[0] ?? "").filter((key) => key.startsWith("new-"));
  const typedIn = Object.keys(values).filter((name) => name.startsWith("sample_input."));
  for (const key of [...typedIn.map((name) => name.split(".")[1]), ...newKeys]) {
    if (!sampleOf(key)) addSample(key);
  }
}

function describeClash({ detail }) {
  const { names, values } = detail;
  if (names.includes("samples")) {
    const titles = keysIn(values.samples[0]).map((key) => sampleOf(key).dataset.part);
    detail.text = titles.filter((title) => title.startsWith("Sample")).join("\n");
    return;
  }
  const removal = names.find((name) => name.startsWith("sample_removed."));
  if (!removal) return;
  const captioned = (name) => `${$("span", form.elements[name].parentElement).textContent}:\n${values[name][0]}`;
  detail.text = values[removal].length ? "Removed" : names.filter((name) => name !== removal).map(captioned).join("\n");
}

if (order) {
  form.addEventListener("restoring", addMissingSamples);
  form.addEventListener("restored", followOrder);
  form.addEventListener("taken", followOrder);
  form.addEventListener("clashing", showSamples);
  form.addEventListener("describing", describeClash);
  showSamples();
}
