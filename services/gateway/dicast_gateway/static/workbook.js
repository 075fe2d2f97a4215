// The form that hands in a workbook, or tries one on the draft.
import { $, on } from "./app.js";

// A browser refuses to send a chosen file that has been saved again since, so each try starts with a fresh choice.
on("saved", "#hand-in", (form) => {
  form.elements.source.value = "";
  $(".chosen", form).textContent = "";
  $("#outcome").scrollIntoView({ block: "nearest" });
});
on("judged", "#outcome", (outcome) => {
  outcome.scrollIntoView({ block: "nearest" });
});

// A change to the rules discards the runs on the draft.
on("saved", "form[action*='/rules']", () => $("#outcome").replaceChildren());
