// The solution form on a problem's page.
import { $, $$, Refusal, insert, on, reload } from "./app.js";

const form = $("#solve");
const REPEAT_MS = 2000;

if (form) {
  const { source, language, filename } = form.elements;
  const keptAs = `source ${document.body.dataset.user} ${location.pathname}`;
  source.value ||= sessionStorage.getItem(keptAs) ?? "";
  const remembered = localStorage.getItem("language");
  if ($$("option", language).some((option) => option.value === remembered)) language.value = remembered;

  const remember = () => {
    localStorage.setItem("language", language.value);
    if (source.value.length < 300000) sessionStorage.setItem(keptAs, source.value);
  };
  form.addEventListener("input", remember);
  language.addEventListener("change", () => (filename.value = ""));

  // As it first arrives, a result is only a section that watches its submission, so it can be shown again after Back.
  const [arrival] = performance.getEntriesByType("navigation");
  if (arrival.type === "back_forward") insert($("#outcome"), sessionStorage.getItem(`result ${keptAs}`) ?? "");

  on("change", "#source-file", async (input) => {
    const [file] = input.files;
    const bytes = file?.size <= 1 << 20 && (await file.arrayBuffer());
    input.value = "";
    if (!file) return;
    if (!bytes) throw new Refusal({ message: `${file.name} is far too large to be a solution.` });
    try {
      source.value = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      throw new Refusal({ message: `${file.name} is not UTF-8 text. Save it as UTF-8, or paste the code.` });
    }
    filename.value = file.name;
    const fits = (option) => option.dataset.suffixes.split(" ").some((suffix) => suffix && file.name.endsWith(suffix));
    language.value = $$("option", language).find(fits)?.value ?? language.value;
    remember();
  });

  // The same request soon after itself, or after a failure, keeps its id, so the server makes one submission of both.
  let last = {};
  form.addEventListener("sending", ({ detail: body }) => {
    const content = JSON.stringify([body.get("action"), body.get("draft"), language.value, source.value, form.elements.input.value]);
    if (content !== last.content || Date.now() - last.answered > REPEAT_MS) {
      last = { content, id: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    body.set("request_id", last.id);
  });
  form.addEventListener("saved", () => {
    last.answered = Date.now();
    sessionStorage.setItem(`result ${keptAs}`, $("#outcome").innerHTML);
    $("#outcome").scrollIntoView({ block: "nearest" });
  });
  on("judged", "#outcome", async (outcome) => {
    if (!$("dialog[open]")) await reload();
    const typing = document.activeElement.matches("textarea");
    if (!typing) $("header", outcome).scrollIntoView({ block: "center" });
  });
}
