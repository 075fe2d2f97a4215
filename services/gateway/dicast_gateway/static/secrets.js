// The dialog of passwords or a token that are shown only once.
import { $, $$, on } from "./page.js";

let isTakenAway = false;

// Tells whether closing the dialog would lose a secret that was not saved, printed or copied.
export const holdsOnlyCopy = () => Boolean($("#secrets[open] [data-secret]")) && !isTakenAway;

on("click", "#secrets :is([data-save], [data-slips], [data-copy])", () => (isTakenAway = true));
document.addEventListener("copy", () => {
  const secrets = $$("#secrets[open] [data-secret]");
  const selected = getSelection().toString();
  if (secrets.length && secrets.every((each) => selected.includes(each.textContent.trim()))) isTakenAway = true;
});
document.addEventListener("prepared", ({ detail: root }) => {
  if (root.id === "secrets-body") isTakenAway = false;
});

// The next person at this computer must not find them in the page.
on("close", "#secrets", (dialog) => dialog.open || $("#secrets-body").replaceChildren());
addEventListener("beforeunload", (event) => holdsOnlyCopy() && event.preventDefault());
