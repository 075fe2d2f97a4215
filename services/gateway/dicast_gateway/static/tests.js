// The tests page: previews, the row menu, selection and the ZIP dialog.
import { $, $$, on, openDialog, request, showRefusal, toggleDetail } from "./app.js";
import { editTest } from "./edit-test.js";

const page = () => $("#tests").dataset;
const menu = $("#menu");
const nameOf = (row) => row.cells[2].textContent;
const rowOf = (id) => $(`tr[data-test="${id}"]`);
const fileUrl = (id, side, verb = "") => `${page().files}/${id}/${side}${verb}?version=${page().version}`;
const inWords = (rows) => (rows.length === 1 ? nameOf(rows[0]) : `${rows.length} ${rows[0].closest("#sample-tests") ? "samples" : "tests"}`);
const idsOf = (rows) => rows.map((row) => row.dataset.test).join(" ");
const marksOf = (rows) => rows.map((row) => row.dataset.mark).join(" ");

// The newest version can be changed, and the page must then follow it to the draft.
if ($("#selection")) history.replaceState(null, "", location.pathname);

on("sending", "form", (_, { detail: body }) => body.append("seen_list", page().listMark));

// Previews

on("click", ".tests .link", (button) => {
  return toggleDetail(button, `${page().page}/${button.closest("tr").dataset.test}/preview?version=${page().version}`);
});
on("click", "[data-full]", async (button) => {
  const file = button.closest(".file");
  $("pre", file).textContent = (await request(button.dataset.full)).text;
  $(".muted", file).textContent = $(".muted", file).textContent.replace("first KB of ", "");
  $("pre", file).focus();
  button.remove();
});

// The row menu

let current;
on("click", ".more", (button) => {
  current = button.closest("tr");
  const rows = $$("tr[data-test]", current.parentElement);
  const kind = current.closest("#sample-tests") ? "sample" : "hidden";
  menu.elements.tests.value = current.dataset.test;
  for (const item of $$("[data-for]", menu)) item.hidden = item.dataset.for !== kind;
  for (const item of $$("[name=offset]", menu)) item.disabled = !rows[rows.indexOf(current) + Number(item.value)];
  for (const link of $$("[data-download]", menu)) link.href = fileUrl(current.dataset.test, link.dataset.download);
  button.focus();
  menu.showPopover();
  const { top, right, bottom } = button.getBoundingClientRect();
  const below = bottom + menu.offsetHeight < innerHeight;
  Object.assign(menu.style, {
    position: "absolute",
    left: `${Math.max(right - menu.offsetWidth, 0) + scrollX}px`,
    top: `${(below ? bottom : top - menu.offsetHeight) + scrollY}px`,
  });
  items()[0].focus({ preventScroll: true });
});
const items = () => $$(":is(a, button):not([hidden], :disabled)", menu);
on("keydown", "#menu", (_, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  items().at((items().indexOf(document.activeElement) + step) % items().length).focus();
});
on("click", "#menu :is(a, button)", () => menu.hidePopover());
on("saved", "#menu, #edit form", (form) => $(`tr[data-test="${form.dataset.test}"] .more`)?.focus());
on("sending", "#menu, #edit form", (form) => (form.dataset.test = form.elements.tests.value));
on("click", "[data-edit]", () => editTest(current.dataset.test));

on("input", ".setting .entry > :is(input, select)", (input) => (input.form.elements[`${input.name}_how`].value = "set"));

// Selection

const boxes = () => $$("#hidden-tests tbody input");
const ticked = () => $$("#hidden-tests tbody input:checked").map((box) => box.closest("tr"));
let selected = [];
let lastTicked;

function showSelection() {
  selected = ticked();
  if (!$("#selection")) return;
  $("#selection").hidden = !selected.length;
  $("#selection b").textContent = `${selected.length} selected`;
  const all = selected.length === boxes().length;
  if ($("#all")) Object.assign($("#all"), { checked: all, indeterminate: !all && selected.length > 0 });
}
function tick(some, checked) {
  for (const box of some) box.checked = checked;
  showSelection();
}
on("click", "#all", (box) => tick(boxes(), box.checked));
on("click", "[data-select]", (button) => tick(boxes(), button.dataset.select === "all"));
on("click", "#hidden-tests tbody input", (box, event) => {
  const all = boxes();
  const ends = [all.indexOf(box), all.indexOf(event.shiftKey && lastTicked?.isConnected ? lastTicked : box)];
  lastTicked = box;
  tick(all.slice(Math.min(...ends), Math.max(...ends) + 1), box.checked);
});
document.addEventListener("reloaded", () => {
  const ids = new Set(selected.map((row) => row.dataset.test));
  tick(boxes().filter((box) => ids.has(box.closest("tr").dataset.test)), true);
});
showSelection();

const TITLES = {
  settings: (rows) => `Points and limits of ${inWords(rows)}`,
  delete: (rows) => `Delete ${inWords(rows)}?`,
};

function openFor(id, rows) {
  const form = openDialog(id, { tests: idsOf(rows), rows: marksOf(rows) });
  $("h2", form).textContent = TITLES[id](rows);
}
on("click", "[data-settings]", (button) => {
  const rows = { row: [current], samples: $$("#sample-tests tr[data-test]"), ticked: selected }[button.dataset.settings];
  $("#sample-text").hidden = button.dataset.settings === "ticked";
  openFor("settings", rows);
});
on("click", "[data-delete]", () => openFor("delete", selected));
// The chosen tests may have other numbers now, and some may be gone.
on("conflict", "#settings form, #delete form", (form) => {
  const rows = form.elements.tests.value.split(" ").map(rowOf).filter(Boolean);
  if (rows.length) $("h2", form).textContent = TITLES[form.closest("dialog").id](rows);
});

// The ZIP dialog. Its second step opens over the first, so Back finds the file and the options as they were.

if ($("#zip")) {
  const first = $("#zip form");
  const open = () => openDialog("zip", { rows: marksOf($$("#hidden-tests tr[data-test]")) });
  on("click", "[data-zip]", open);
  $("#report form").addEventListener("saved", () => {
    $("#zip").close();
    first.reset();
  });
  // What the report said would be replaced may no longer be so.
  $("#report form").addEventListener("conflict", (event) => {
    event.preventDefault();
    $("#report").close();
    showRefusal(first, event.detail);
  });
  const wanted = (event) => event.dataTransfer.types.includes("Files") && !$("dialog[open]:not(#zip)");
  document.addEventListener("dragover", (event) => {
    if (!wanted(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    if (!wanted(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    if (!$("#zip").open) open();
    first.elements.archive.files = event.dataTransfer.files;
    first.elements.archive.dispatchEvent(new Event("change"));
  });
}
