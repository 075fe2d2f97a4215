// A contest's pages: the clock, news from the server, and the scoreboard.
import { $, $$, Stream, on, patchContent, refresh, toast } from "./app.js";

// A page's lists may have been read this much before its clock was.
const RENDERING_MS = 2000;

const head = () => $("#contest-head").dataset;
const rows = $("#rows");
let ahead = 0; // of this computer's clock, which may be wrong
let newestNews = 0;
let newsTimes = null;
let resultsTime = null;
let standing = null;
let revealed = sessionStorage.getItem("revealed");

function tick() {
  for (const clock of $$("[data-until]")) {
    const left = Math.max(0, Math.ceil((clock.dataset.until - Date.now() - ahead) / 1000));
    const days = left >= 86400 ? `${Math.floor(left / 86400)} d ` : "";
    clock.textContent = days + new Date((left % 86400) * 1000).toISOString().slice(11, 19).replace(/^0/, "");
  }
}

function markRows() {
  for (const row of rows.rows) {
    row.classList.toggle("own", row.dataset.team === rows.dataset.own);
    row.classList.toggle("revealed", row.dataset.team === revealed);
  }
}

function showNews(list) {
  const key = `read ${document.body.dataset.user} ${head().contest}`;
  const newest = list[0]?.time ?? 0;
  const fresh = list.filter(({ time, text }) => text && time > newestNews);
  if (fresh.length) toast(fresh[0].text);
  // The list also changes when an answer that was to all becomes private, and nothing in it is new then.
  const times = list.map(({ time }) => time).join();
  const changed = newsTimes === null ? newest > newestNews : times !== newsTimes;
  if (changed && $("[data-clarifications]")) refresh();
  newsTimes = times;
  newestNews = newest;
  if ($("#clarifications")) localStorage.setItem(key, newest);
  const unread = list.filter(({ time, text }) => text && time > localStorage.getItem(key)).length;
  Object.assign($("#unread"), { textContent: `${unread} new`, hidden: !unread });
}

// The first report costs no refresh if the page was rendered after the team's last change.
function showResults(updateTime) {
  const changed = resultsTime === null ? updateTime > head().now - RENDERING_MS : updateTime !== resultsTime;
  resultsTime = updateTime;
  if (changed) refresh();
}

function showStanding({ rank, teamCount }) {
  standing = { rank, teamCount };
  patchContent($("#standing"), rank ? `${rank} of ${teamCount}` : "None");
}

function showRows({ html, total }) {
  patchContent(rows, html);
  $("#no-teams").hidden = total > 0;
  if (total > rows.rows.length && total !== +$("#board-pages").dataset.total) refresh();
}

function follow() {
  const query = new URLSearchParams(rows ? `${location.search}&board=yes` : "");
  if ($("#standing")) query.set("standing", "yes");
  if ($("[data-results]")) query.set("results", "yes");
  new Stream(`/contests/${head().contest}/events?${query}`, {
    contest({ mark, now }) {
      ahead = now - Date.now();
      if (mark !== +head().mark) refresh();
    },
    clarifications: showNews,
    results: showResults,
    standing: showStanding,
    own: (html) => patchContent($("#own"), html),
    rows: showRows,
  });
}

on("saved", "#reveal", () => {
  const step = $("[data-revealed]")?.dataset;
  const query = new URLSearchParams(location.search);
  if (!step) return;
  revealed = step.revealed;
  if (+query.get("skip") !== +step.skip) {
    sessionStorage.setItem("revealed", revealed);
    query.set("skip", step.skip);
    return location.assign(`?${query}`);
  }
  markRows();
  setTimeout(() => $(".revealed")?.scrollIntoView({ block: "center", behavior: "smooth" }), 400);
});

if ($("#contest-head")) {
  ahead = head().now - Date.now();
  newestNews = +head().now;
  tick();
  setInterval(tick, 250);
  document.addEventListener("reloaded", () => {
    tick();
    // The stream may have told of a newer rank while the page was being loaded.
    if (standing !== null) showStanding(standing);
  });
  follow();
  if (rows) {
    document.addEventListener("patched", markRows);
    markRows();
    $(".revealed")?.scrollIntoView({ block: "center" });
    sessionStorage.removeItem("revealed");
  }
}
