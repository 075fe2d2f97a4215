// Copying a file's text, and rows of details in a table.
import { $, insert, on } from "./page.js";
import { request } from "./requests.js";

on("click", "[data-copy]", async (button) => {
  const text = $("pre", button.closest(".file"));
  if (navigator.clipboard) await navigator.clipboard.writeText(text.textContent);
  else { // Plain HTTP, as in many classrooms, has no clipboard API.
    getSelection().selectAllChildren(text);
    document.execCommand("copy");
    getSelection().empty();
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

export async function toggleDetail(button, address) {
  const row = button.closest("tr");
  const opening = button.ariaExpanded !== "true";
  const html = opening && (await request(address, { type: "text" }));
  if (row.nextElementSibling?.matches(".detail")) row.nextElementSibling.remove();
  button.ariaExpanded = opening;
  if (!opening) return;
  const detail = Object.assign(document.createElement("tr"), { className: "detail" });
  insert(Object.assign(detail.insertCell(), { colSpan: row.cells.length }), html);
  row.after(detail);
}

on("click", "[data-expand]", (button) => toggleDetail(button, button.dataset.expand));
