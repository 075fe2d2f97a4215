// Ticking students on the Users page, to reset their passwords together.
import { $, $$, on, openDialog } from "./app.js";

on("change", "#tick-all", ({ checked }) => $$("[data-student]").forEach((box) => (box.checked = checked)));
on("change", "[data-student]", () => ($("#tick-all").checked = !$("[data-student]:not(:checked)")));

on("click", "#choose-resets", () => {
  const names = $$("[data-student]:checked").map((box) => box.dataset.student);
  const which = names.length ? "ticked" : "matching";
  const form = openDialog("reset-many", { names: names.join(" "), count: names.length, which });
  $("[value=ticked]", form).disabled = !names.length;
});
