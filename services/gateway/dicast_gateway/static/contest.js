// A contest's pages: the clock, news from the server, and the scoreboard.
import { $, $$, on, refresh, streamAddress, toast } from "./app.js";

const head = () => $("#contest-head").dataset;
const rows = $("#rows");
let ahead = 0; // of this computer's clock, which may be wrong
let source;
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
  const fresh = list.filter(({ time, text }) => text && time > showNews.newest);
  if (fresh.length) toast(fresh[0].text);
  // The list also changes when an answer that was to all becomes private, and nothing in it is new then.
  const times = list.map(({ time }) => time).join();
  const changed = showNews.times === undefined ? newest > showNews.newest : times !== showNews.times;
  if (changed && $("[data-clarifications]")) refresh("[data-clarifications]");
  showNews.times = times;
  showNews.newest = newest;
  if ($("#clarifications")) localStorage.setItem(key, newest);
  const unread = list.filter(({ time, text }) => text && time > localStorage.getItem(key)).length;
  Object.assign($("#unread"), { textContent: `${unread} new`, hidden: !unread });
}

function connect() {
  const query = new URLSearchParams(rows ? `${location.search}&board=yes` : "");
  const tell = (message) => Object.assign($("#connection"), { textContent: message, hidden: !message });
  const listen = (type, handle) => source.addEventListener(type, ({ data }) => handle(data && JSON.parse(data)));
  source?.close();
  source = new EventSource(streamAddress(`/contests/${head().contest}/events?${query}`));
  listen("contest", ({ mark, now, frozen }) => {
    tell("");
    ahead = now - Date.now();
    if (mark !== head().mark) refresh(`[data-live]:not(#schedule${frozen && $("#reveal") ? ", #reveal-bar" : ""})`);
  });
  listen("clarifications", showNews);
  listen("own", (html) => ($("#own").innerHTML = html));
  listen("rows", ({ html, total }) => {
    rows.innerHTML = html;
    markRows();
    $("#no-teams").hidden = total > 0;
    if (total > rows.rows.length && total !== +$("#board-pages").dataset.total) refresh("#board-pages");
  });
  listen("gone", (message) => { source.close(); tell(message); });
  listen("error", () => {
    if (source.readyState === EventSource.CLOSED) setTimeout(() => document.hidden || connect(), 2000);
    setTimeout(() => source.readyState === EventSource.OPEN || document.hidden || tell("The connection to dicast was lost. This page is out of date until it is back."), 3000);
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
  showNews.newest = +head().now;
  tick();
  setInterval(tick, 250);
  document.addEventListener("reloaded", tick);
  // A browser has only six connections to a server, so tabs that are out of sight give theirs up.
  document.addEventListener("visibilitychange", () => (document.hidden ? source?.close() : connect()));
  if (!document.hidden) connect();
  if (rows) {
    markRows();
    $(".revealed")?.scrollIntoView({ block: "center" });
    sessionStorage.removeItem("revealed");
  }
}
