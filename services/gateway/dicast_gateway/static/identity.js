// Tells a tab at once when its user signs out in another tab, or someone else signs in.
// This is only the notice: the gateway refuses the tab's requests.
import { $, user } from "./page.js";

if (user) localStorage.setItem("signed in", user);
$("#sign-out")?.addEventListener("leaving", () => {
  localStorage.setItem("signed in", "");
  sessionStorage.clear();
});

addEventListener("storage", ({ key, newValue }) => {
  if (user && key === "signed in") $("#not-signed-in").hidden = newValue === user;
});
