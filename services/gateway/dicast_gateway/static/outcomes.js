// Sending a form once, and finding out what happened if the reply is lost or the person cancels.
//
// Each press has a request id, under which the catalog makes a change only once. Settling the id tells whether the change
// was made, and otherwise makes sure that it never will be. Until then the form sends nothing new. A change that was
// made is sent again under its id, which changes nothing and gives the answer that was lost.
import { $, $$, Refusal, element, on, toast, user } from "./page.js";
import { newRequestId, notePending, takeOverPending, whilePending } from "./pending.js";
import { clearRefusal, showRefusal } from "./refusals.js";
import { NoAnswer, request } from "./requests.js";
import { currentForm, recordName } from "./unsaved.js";

const DONE = "The reply was lost, but dicast confirms that this was done.";
const DONE_EARLIER = "What you last sent from this page was done.";
const DONE_BEFORE_EDITS = "What you sent was done, but what you changed after that is not saved.";
const NOT_DONE = "No answer came, and nothing was changed. Try again.";
const NOT_DONE_EARLIER = "What you last sent from this page got no answer, and nothing was changed. Send it again.";
const NOT_KNOWN_YET = "It is not known yet whether this was done. The page keeps asking, and pressing again is safe.";
const NOT_KNOWN = "It is too long ago to tell whether what you last sent from this page was done. Check before you send it again.";
const CANCELLED = "Cancelled. Nothing was changed.";
const TOO_LATE = "It was too late to cancel: this was done already.";
const SECRETS_LOST = "What is shown only once was lost on the way. Reset the passwords under Users, or make a new token.";

const SETTLE_MS = 15_000;
const LONGEST_PAUSE_MS = 5000;
// Well within the day for which the catalog keeps a receipt.
const ANSWERABLE_MS = 12 * 3600 * 1000;
// A request that a reload cut off may still be about to arrive, and settling it would cancel it.
const ARRIVAL_MS = 2000;
const SLOW_MS = 15_000;
const REPLAYS = 3;

// The requests of this page whose outcome is not known.
const open = new Set();
// When the person last tried to leave the page, which in some browsers cuts off its requests at once.
let leavingTime = 0;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, Math.max(ms, 0)));
const showsSecrets = (form) => form?.dataset.target === "secrets-body";

// These leave open whether the change was made: the catalog's own reply may have been lost, or this was a repeat.
function isInconclusive(error) {
  return error instanceof NoAnswer || ["UNAVAILABLE", "INTERNAL"].includes(error.status) || error.field === "request_id";
}

// A browser sends a request again by itself if its connection closes. The gateway may then find that the thing is gone
// or has changed, and refuse or ask, without knowing that the first try did that.
const mayFollowOwnChange = (refusal) => ["NOT_FOUND", "ALREADY_EXISTS", "ABORTED"].includes(refusal.status);
const asksSomething = (answer) => Boolean(answer.question || answer.clashes);

class Sending {
  // `pending` outlives the page. After a reload, the form may be gone.
  constructor(form, pending) {
    this.sender = form;
    this.pending = pending;
    this.transfer = new AbortController();
    this.isCancelled = false;
    this.isSettling = false;
    this.askNow = () => {};
  }

  get form() {
    return this.sender && currentForm(this.sender);
  }

  // A dialog that was closed may be in use for something else by now.
  warn(message) {
    if (this.form && !this.isCancelled) showRefusal(this.form, { message });
    else toast(message, true);
  }

  clearWarning() {
    if (this.form && !this.isCancelled) clearRefusal(this.form);
  }

  cancel() {
    this.isCancelled = true;
    this.transfer.abort();
    this.form.ariaBusy = null;
  }

  // Returns whether the change was made. It asks until it is told, or the catalog may have forgotten.
  async settle() {
    const body = new Blob(["{}"], { type: "application/json" });
    this.isSettling = true;
    if (!this.isCancelled) await pause(leavingTime + ARRIVAL_MS - Date.now());
    for (let tries = 1; Date.now() - this.pending.time < ANSWERABLE_MS; tries++) {
      try {
        const { done } = await request(`/v1/requests/${this.pending.id}:settle`, { body, timeout: SETTLE_MS });
        this.clearWarning();
        return done;
      } catch (refusal) {
        if (!(refusal instanceof Refusal)) throw refusal;
        const cause = refusal instanceof NoAnswer ? "dicast cannot be reached." : refusal.message;
        if (cause !== this.cause) this.warn(`${NOT_KNOWN_YET} ${cause}`);
        this.cause = cause;
      }
      if (this.form && !this.isCancelled) this.form.ariaBusy = null;
      await new Promise((resolve) => {
        this.askNow = resolve;
        setTimeout(resolve, Math.min(tries * 500, LONGEST_PAUSE_MS));
      });
    }
    throw new Refusal({ message: NOT_KNOWN });
  }

  // Returns the answer that was lost, or null if it cannot be had.
  async replay(post) {
    for (let tries = 1; tries <= REPLAYS; tries++) {
      try {
        const answer = await post({ id: this.pending.id });
        return asksSomething(answer) ? null : answer;
      } catch (refusal) {
        if (!(refusal instanceof Refusal)) throw refusal;
        if (!(refusal instanceof NoAnswer) && refusal.status !== "UNAVAILABLE") return null;
      }
      await this.settle();
    }
    return null;
  }

  // Returns the answer to a change that was made. Without a `replayed` one, the page loads what is saved.
  answerFrom(replayed, news) {
    const isEdited = this.pending.isEdited && !this.form?.matches("[data-keep]");
    const keepsForm = isEdited || this.isCancelled;
    const answer = { message: news, html: replayed?.html, location: replayed?.location, keepsForm, isEdited };
    if (this.isCancelled) answer.warning = TOO_LATE;
    else if (isEdited) answer.warning = DONE_BEFORE_EDITS;
    if (!replayed && showsSecrets(this.form)) answer.warning = `${answer.warning ?? news} ${SECRETS_LOST}`;
    if (keepsForm) answer.location = "";
    else if (!replayed && !answer.warning) answer.location = location.pathname + location.search;
    return answer;
  }

  // Returns the answer, or null if the request was cancelled in time.
  async run(post) {
    const slow = setTimeout(() => this.offerToStop(), SLOW_MS);
    let answer;
    let failure;
    try {
      answer = await post({ id: this.pending.id, signal: this.transfer.signal });
      if (!asksSomething(answer)) return answer;
    } catch (error) {
      if (!(error instanceof Refusal) || !(isInconclusive(error) || mayFollowOwnChange(error))) throw error;
      failure = error;
    } finally {
      clearTimeout(slow);
      this.offer?.remove();
    }
    if (await this.settle()) {
      const wantsAnswer = !this.isCancelled || showsSecrets(this.form);
      const replayed = wantsAnswer ? await this.replay(post) : null;
      this.clearWarning();
      return this.answerFrom(replayed, DONE);
    }
    if (this.isCancelled) {
      toast(CANCELLED);
      return null;
    }
    if (answer) return answer;
    if (!isInconclusive(failure)) throw failure;
    const hasCause = !(failure instanceof NoAnswer) && failure.field !== "request_id";
    throw new Refusal({ message: hasCause ? `Nothing was changed. ${failure.message}` : NOT_DONE });
  }

  // A dialog has its own Cancel.
  offerToStop() {
    if (this.form.closest("dialog")) return;
    const button = element("button", { type: "button", className: "quiet", onclick: () => this.transfer.abort() }, "Stop waiting");
    this.offer = element("p", { className: "notice", role: "status" }, "dicast has not answered yet. ", button);
    $(".refusal", this.form)?.before(this.offer);
  }
}

async function whileOpen(sending, work) {
  open.add(sending);
  try {
    return await work();
  } finally {
    open.delete(sending);
  }
}

// Calls `post({ id, signal })` to send the form, and returns its answer, or null if the person cancelled in time.
// After a lost reply the answer may have a `warning`, and `keepsForm` if the form was closed or `isEdited` meanwhile.
export function sendOnce(form, post) {
  // Without a sign-in there are no receipts, and signing in or out again does no harm.
  if (!user || form.matches("#sign-out")) return post({});
  const pending = { id: newRequestId(), path: location.pathname, form: recordName(form), time: Date.now() };
  const sending = new Sending(form, pending);
  return whileOpen(sending, () => whilePending(pending, () => sending.run(post)));
}

// Returns true if the form must not be sent, because what it last sent may yet turn out to be done.
export function awaitsOutcome(form) {
  if ([...open].some((each) => each.form === form && !each.isSettling)) return true;
  const earlier = [...open].find((each) => each.isSettling && each.pending.form === recordName(form));
  if (!earlier) return false;
  showRefusal(form, { message: `${NOT_KNOWN_YET} ${earlier.cause ?? ""}` });
  earlier.askNow();
  return true;
}

// Settles what this page sent before it was reloaded. `succeed(form, answer)` gets each change that was made.
export function settleEarlierRequests(succeed) {
  takeOverPending(async (pending) => {
    const form = $$("form[method=post]").find((each) => recordName(each) === pending.form);
    const sending = new Sending(form, pending);
    sending.isSettling = true;
    try {
      const isDone = await whileOpen(sending, async () => {
        await pause(Math.min(pending.time + ARRIVAL_MS - Date.now(), ARRIVAL_MS));
        return sending.settle();
      });
      if (isDone) await succeed(sending.form, sending.answerFrom(null, DONE_EARLIER));
      else sending.warn(NOT_DONE_EARLIER);
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      sending.warn(refusal.message);
    }
  });
}

const sendingsOf = (scope) => [...open].filter((each) => !each.isCancelled && scope.contains(each.form ?? null));

on("close", "dialog", (dialog) => dialog.open || sendingsOf(dialog).forEach((each) => each.cancel()));
on("input", "form[method=post]", (form) => {
  for (const { pending } of sendingsOf(form)) {
    pending.isEdited = true;
    notePending(pending);
  }
});
addEventListener("beforeunload", () => (leavingTime = Date.now()));
addEventListener("online", () => open.forEach((each) => each.askNow()));
