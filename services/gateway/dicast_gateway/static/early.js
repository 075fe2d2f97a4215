// Runs before the page is shown. On a slow link a person can act before the modules have arrived. A button would then do
// nothing, and the browser would post a form by itself and leave the page. So what they did waits for the modules.
{
  const edited = new Set();
  const listening = new AbortController();
  const listen = (type, handle) => document.addEventListener(type, handle, { capture: true, signal: listening.signal });
  let lastAction;

  function postpone(event, action) {
    event.preventDefault();
    event.stopImmediatePropagation();
    lastAction = action;
  }

  listen("submit", (event) => {
    if (event.target.matches("[method=post]")) postpone(event, () => event.target.requestSubmit(event.submitter));
  });
  listen("click", (event) => {
    const button = event.target.closest("button");
    const submits = button?.form && button.type === "submit";
    if (button && !submits && event.isTrusted) postpone(event, () => button.click());
  });
  listen("input", ({ target }) => edited.add(target));
  listen("change", (event) => event.stopImmediatePropagation());

  // On the window, so that it comes after the modules' own listeners.
  addEventListener("DOMContentLoaded", () => {
    listening.abort();
    for (const control of edited) {
      control.dispatchEvent(new Event("input", { bubbles: true }));
      control.dispatchEvent(new Event("change", { bubbles: true }));
    }
    lastAction?.();
  });
}
