// The tests page's dialog that edits one hidden test.
import { $, changedNames, keep, on, openDialog, reload, request, showPresent } from "./app.js";

const SIDES = ["input", "output"];
const DELETED = "The tests changed in the meantime: this one was deleted. Copy your text, and add it as a new test.";
const savedTest = (id) => request(`${$("#tests").dataset.page}/${id}/values`);
const sourceOf = (form, side) => form.elements[`${side}_from`].value;

function isReplaced(form, side) {
  return sourceOf(form, side) === "file" || (sourceOf(form, side) === "text" && changedNames(form).includes(`${side}_text`));
}

// A file that is too large to edit as text can only be kept or replaced.
function offerEditing(form, side, values) {
  $(`[name=${side}_from][value=text]`, form).disabled = values[`${side}_from`][0] === "keep";
}

export async function editTest(id) {
  const { name, values } = await savedTest(id);
  const form = openDialog("edit", { tests: id, ...values });
  $("h2", form).textContent = `Edit ${name}`;
  SIDES.forEach((side) => offerEditing(form, side, values));
}

// Shows a colleague's version of all that the person has not touched.
async function catchUp(form) {
  const { name, values } = await savedTest(form.elements.tests.value);
  $("h2", form).textContent = `Edit ${name}`;
  const replaced = SIDES.filter((side) => isReplaced(form, side));
  const untouched = Object.entries(values).filter(([field]) => !replaced.includes(field.split("_")[0]));
  showPresent(form, Object.fromEntries(untouched));
  SIDES.filter((side) => !replaced.includes(side)).forEach((side) => offerEditing(form, side, values));
  keep(form);
}

const stillExists = (form) => $(`tr[data-test="${form.elements.tests.value}"]`);

on("conflict", "#edit form", (form, event) => {
  if (stillExists(form)) return catchUp(form);
  event.detail.message = DELETED;
});
on("clashing", "#edit form", async (form) => {
  await reload();
  await catchUp(form);
});
for (const type of ["taken", "restored"]) on(type, "#edit form", (form) => stillExists(form) && catchUp(form));

on("describing", "#edit form", (form, { detail }) => {
  const side = SIDES.find((each) => detail.names.includes(`${each}_from`));
  if (!side) return;
  const isUpload = detail.isMine && sourceOf(form, side) === "file";
  detail.text = isUpload ? `The file ${form.elements[`${side}_file`].files[0].name}` : detail.values[`${side}_text`][0];
});
