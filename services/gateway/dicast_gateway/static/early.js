// Runs before the page is shown. On a slow link a form can be sent before the modules that send it have arrived, and
// the browser would then post it by itself and leave the page. Such a form waits for them.
{
  let waiting;
  const hold = (event) => {
    if (!event.target.matches("[method=post]")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    waiting = event;
  };
  document.addEventListener("submit", hold, true);
  document.addEventListener("DOMContentLoaded", () => {
    document.removeEventListener("submit", hold, true);
    waiting?.target.requestSubmit(waiting.submitter);
  });
}
