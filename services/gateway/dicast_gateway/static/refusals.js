// Showing why a form was refused: beside the field at fault, or else in the form's own line, or else in a toast.
import { $, $$, clearToast, element, inViewersZone, toast } from "./page.js";

const CONTROLS = "input:not([type=hidden]), textarea, select";
// Where fields stand side by side, a message goes under them all, so that it has room.
const SIDE_BY_SIDE = ".row, .pair, .head, .inline";

// For each form whose line stands beside a field: the line, and the mark that keeps its usual place.
const movedLines = new WeakMap();
let lineCount = 0;

export function clearRefusal(form) {
  for (const control of $$("[aria-invalid]", form)) control.removeAttribute("aria-invalid");
  for (const control of $$("[aria-describedby]", form)) {
    const others = describers(control).filter((id) => !id.startsWith("refusal-"));
    if (others.length) control.setAttribute("aria-describedby", others.join(" "));
    else control.removeAttribute("aria-describedby");
  }
  moveBack(form);
  for (const line of $$(".refusal", form)) line.textContent = "";
  clearToast("bad");
}

export function showRefusal(form, { message, field }) {
  clearRefusal(form);
  const closedDialog = form.closest("dialog:not([open])");
  const line = form.isConnected && !closedDialog && $(".refusal", form);
  const control = form.isConnected && controlFor(form, field);
  if (control) markAtFault(control);
  if (!line) return toast(message, true);
  if (control) moveBeside(form, line, control);
  line.textContent = inViewersZone(message);
  line.scrollIntoView({ block: "nearest" });
}

const describers = (control) => control.getAttribute("aria-describedby")?.split(" ") ?? [];

// `field` is the API's name, such as "title" or "user.name", or a control's own, such as "sample_input.20".
// Returns the control in sight that stands for it, if any.
function controlFor(form, field = "") {
  const name = CSS.escape(field.split(".").at(-1));
  if (!name) return undefined;
  const marked = $$(`[data-field~="${name}"] :is(${CONTROLS})`, form);
  const named = $$(`[name="${name}"]:is(${CONTROLS})`, form);
  const exact = field.includes(".") ? $$(`[name="${CSS.escape(field)}"]:is(${CONTROLS})`, form) : [];
  const controls = [...exact, ...marked, ...named];
  controls[0]?.closest("details")?.setAttribute("open", "");
  const inSight = controls.filter((control) => control.offsetParent && !control.disabled);
  return inSight.find((control) => control.type !== "radio") ?? inSight.find((control) => control.checked) ?? inSight[0];
}

function markAtFault(control) {
  if (control.type !== "radio") control.setAttribute("aria-invalid", "true");
  control.focus();
}

function moveBeside(form, line, control) {
  const mark = element("template", {});
  line.replaceWith(mark);
  movedLines.set(form, { line, mark });
  lineCount += 1;
  line.id = `refusal-${lineCount}`;
  line.classList.add("beside");
  blockAround(form, control).after(line);
  control.setAttribute("aria-describedby", [...describers(control), line.id].join(" "));
}

function moveBack(form) {
  if (!movedLines.has(form)) return;
  const { line, mark } = movedLines.get(form);
  movedLines.delete(form);
  line.classList.remove("beside");
  mark.replaceWith(line);
}

// Returns the control with its label and hint, and with any fields that stand next to it.
function blockAround(form, control) {
  const isInside = (block) => block && block !== form && form.contains(block);
  const group = control.matches("[type=radio], [type=checkbox]") && control.closest("fieldset");
  let block = [group, control.closest("[data-field]"), control.closest("label"), control].find(isInside) ?? control;
  while (isInside(block.parentElement.closest(SIDE_BY_SIDE))) block = block.parentElement.closest(SIDE_BY_SIDE);
  return block;
}
