// Showing why a form was refused.
import { $, $$, toast } from "./page.js";

export function clearRefusal(form) {
  $$("[aria-invalid]", form).forEach((input) => input.removeAttribute("aria-invalid"));
  $$(".refusal", form).forEach((line) => (line.textContent = ""));
}

export function showRefusal(form, { message, field }) {
  const line = form.isConnected && $(".refusal", form);
  if (!line) return toast(message, true);
  line.textContent = message;
  const inputs = field ? $$(`[data-field="${CSS.escape(field)}"] :is(input:not([type=radio]), textarea, select)`, form) : [];
  const input = inputs.find((each) => each.offsetParent);
  input?.setAttribute("aria-invalid", "true");
  input?.focus();
}
