// The groups on a problem's Grading page.
import { $, $$, on } from "./app.js";

// A group can require only those that come before it. A ticked box stays, so that it can be unticked.
function offerEarlierGroups() {
  const form = $("#edit-group form");
  const boxes = $$("[name=requires]", form);
  const own = boxes.findIndex((box) => box.value === form.elements.group.value);
  boxes.forEach((box, index) => (box.disabled = own >= 0 && index >= own && !box.checked));
}

on("click", "[data-open=edit-group]", offerEarlierGroups);
on("restored", "#edit-group form", offerEarlierGroups);
document.addEventListener("reloaded", offerEarlierGroups);

// The keyboard stays with a group that it has moved.
on("submit", "#groups form", (form, { submitter }) => {
  if (submitter?.name !== "offset") return;
  const name = form.elements.group.value;
  const offset = submitter.value;
  document.addEventListener("reloaded", () => {
    const moved = $$("#groups form").find((each) => each.elements.group.value === name);
    const arrows = moved ? $$("[name=offset]:enabled", moved) : [];
    (arrows.find((arrow) => arrow.value === offset) ?? arrows[0])?.focus();
  }, { once: true });
});
