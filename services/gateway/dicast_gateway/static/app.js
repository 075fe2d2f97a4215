// What every page shares, and all that a page's own script imports. docs/pages.md says how markup asks for it.
import "./details.js";
import "./downloads.js";
import "./forms.js";
import "./identity.js";
import "./results.js";
import { prepare, toast } from "./page.js";

export { openDialog } from "./dialogs.js";
export { toggleDetail } from "./details.js";
export { refresh, reload } from "./live.js";
export { $, $$, Refusal, element, insert, on, toast, user } from "./page.js";
export { patchContent } from "./patching.js";
export { clearRefusal, showRefusal } from "./refusals.js";
export { request } from "./requests.js";
export { fromBase64, loadRecord, saveRecord } from "./storage.js";
export { Stream } from "./streams.js";
export { changedNames, keep, markSeen, showPresent } from "./unsaved.js";

prepare(document);
if (sessionStorage.getItem("message")) toast(sessionStorage.getItem("message"));
sessionStorage.removeItem("message");
