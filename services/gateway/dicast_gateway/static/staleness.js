// The one notice that says since when a page is not updated. Each stream, and the refresh, reports under its own key.
import { $, timeInWords } from "./page.js";

// Trouble that ends sooner than this, such as a stream that opens again, is not worth a notice.
const GRACE_MS = 3000;
const troubles = new Map();

function clockTime(moment) {
  const date = new Date(moment);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleTimeString([], { timeStyle: "short" }) : timeInWords(moment);
}

function showNotice() {
  const due = [...troubles.values()].filter((trouble) => trouble.isDue);
  const [oldest] = due.sort((one, other) => one.since - other.since);
  const text = oldest ? `Not updated since ${clockTime(oldest.since)}. ${oldest.reason}` : "";
  if ($("#stale").textContent !== text) $("#stale").textContent = text;
}

// `since` is the last moment at which the page was known to be right. A second report changes only the reason.
export function markStale(key, since, reason = "Waiting for dicast to answer.") {
  if (!troubles.has(key)) {
    const trouble = { since, isDue: false };
    troubles.set(key, trouble);
    setTimeout(() => {
      trouble.isDue = true;
      showNotice();
    }, GRACE_MS);
  }
  troubles.get(key).reason = reason;
  showNotice();
}

export function markFresh(key) {
  troubles.delete(key);
  showNotice();
}

// Grows to 16 s, and is partly random so that a hall of browsers does not come back at once.
export const pauseAfter = (failures) => 1000 * 2 ** Math.min(failures - 1, 4) * (0.5 + Math.random() / 2);
