// The solution form on a problem's page. The shared code keeps what is typed in it, together with its language.
import { $, $$, Refusal, changedNames, insert, keep, loadRecord, markSeen, on, saveRecord, showPresent, user } from "./app.js";

const form = $("#solve");
const LAST_LANGUAGE = "last language";
const MAX_FILE_BYTES = 1 << 20;

// Languages

const newestSubmission = () => Number(form.elements.language.dataset.newestSubmission);

function noteLanguage() {
  const language = form.elements.language.value;
  markSeen(form, "language", [language]); // By itself it is no unsaved work.
  saveRecord(LAST_LANGUAGE, { language, newestSubmission: newestSubmission() });
}

// The page comes with the language of the account's newest submission. This browser may know of a later use.
async function startWithLastLanguage() {
  const last = await loadRecord(LAST_LANGUAGE);
  const isBegun = changedNames(form).length > 0;
  if (last && !isBegun && last.newestSubmission >= newestSubmission()) showPresent(form, { language: last.language });
}

// Several languages share a suffix, such as two standards of C++. The chosen one stays if it is among them.
function languageFor(name) {
  const { language } = form.elements;
  const endsWithOneOf = (suffixes) => suffixes.split(" ").some((suffix) => suffix && name.endsWith(suffix));
  const selecting = $$("option", language).find((option) => endsWithOneOf(option.dataset.suffixes));
  const fits = ({ dataset }) => endsWithOneOf(dataset.usualSuffix) || dataset.usualSuffix === selecting?.dataset.usualSuffix;
  const choices = [...language.selectedOptions, selecting, ...language.options];
  return choices.find((option) => option && fits(option))?.value ?? language.value;
}

// Opening a file

async function textOf(file) {
  if (file.size > MAX_FILE_BYTES) throw new Refusal({ message: `${file.name} is far too large to be a solution.` });
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Refusal({ message: `${file.name} is not UTF-8 text. Save it as UTF-8, or paste the code.` });
  }
}

let lastOpenedText = "";

async function openFile(input) {
  const [file] = input.files;
  if (!file) return;
  const text = await textOf(file).finally(() => (input.value = ""));
  const { source, language, filename } = form.elements;
  const losesTypedCode = source.value.trim() && source.value !== lastOpenedText && source.value !== text;
  if (losesTypedCode && !confirm(`Replace the code here with ${file.name}? What you typed is lost.`)) return;
  lastOpenedText = text;
  source.value = text;
  filename.value = file.name;
  language.value = languageFor(file.name);
  noteLanguage();
  keep(form);
}

// The result

// As it first arrives, a result is only a section that watches its submission, so it can be shown again after Back.
function showEarlierResult() {
  const [arrival] = performance.getEntriesByType("navigation");
  if (arrival.type === "back_forward" && history.state?.user === user) insert($("#outcome"), history.state.result);
}

function showNewResult() {
  history.replaceState({ user, result: $("#outcome").innerHTML }, "");
  $("#outcome").scrollIntoView({ block: "nearest" });
}

function showVerdict(outcome) {
  const typing = document.activeElement.matches("textarea");
  if (!typing) $("header", outcome).scrollIntoView({ block: "center" });
}

if (form) {
  const { source, language, filename } = form.elements;
  startWithLastLanguage();
  showEarlierResult();
  language.addEventListener("change", () => {
    filename.value = "";
    noteLanguage();
  });
  form.addEventListener("restored", () => {
    if (changedNames(form).includes("input")) $("#own-input").open = true;
  });
  form.addEventListener("saved", noteLanguage);
  form.addEventListener("saved", showNewResult);
  on("change", "#source-file", openFile);
  on("judged", "#outcome", showVerdict);
}
