// Choosing a roster's columns, and saving or printing new passwords.
//
//   data-columns         in a form with a roster: where the lists of its sheets and columns go
//   data-save, -content  a button saves a file of that name, whose content it has in base64
//   data-slips           a button prints slips, from the JSON that it has in base64

import { $, $$, Refusal, clearRefusal, element, fromBase64, insert, on, request, showRefusal } from "./app.js";

let questionCount = 0;

async function showColumns(form, { keepSheet }) {
  const place = $("[data-columns]", form);
  const question = ++questionCount;
  for (const child of [...place.children]) {
    if (!(keepSheet && child.matches("[data-field=sheet]"))) child.remove();
  }
  clearRefusal(form);
  if (!form.elements.roster.files.length) return;
  try {
    const answer = await request("/users/import/columns", { body: new FormData(form) });
    if (question !== questionCount) return;
    insert(place, answer.html);
    place.hidden = false;
    if (keepSheet) form.elements.sheet.focus();
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    if (question === questionCount) showRefusal(form, refusal);
  }
}

on("change", "[name=roster]", (input) => showColumns(input.form, { keepSheet: false }));
on("change", "[data-columns] [name=sheet]", (list) => showColumns(list.form, { keepSheet: true }));
on("reset", "form:has([data-columns])", (form) => {
  questionCount++;
  $("[data-columns]", form).replaceChildren();
  $("[data-columns]", form).hidden = true;
});

on("click", "[data-save]", ({ dataset }) => {
  const href = URL.createObjectURL(new Blob([fromBase64(dataset.content)], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: dataset.save }).click();
});

function slip([name, username, password]) {
  const lines = { "Sign in at": location.origin, Username: username, Password: password };
  const terms = Object.entries(lines).flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]);
  return element("section", {}, element("h2", {}, name || username), element("dl", {}, ...terms));
}

const removeSlips = () => $$(".slips").forEach((sheet) => sheet.remove());

on("click", "[data-slips]", ({ dataset }) => {
  removeSlips();
  const sheet = element("div", { className: "slips" });
  for (const each of JSON.parse(new TextDecoder().decode(fromBase64(dataset.slips)))) sheet.append(slip(each));
  document.body.append(sheet);
  print();
});
on("close", "#secrets", removeSlips);
