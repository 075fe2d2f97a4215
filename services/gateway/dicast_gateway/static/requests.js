// Requests to the gateway. Each names the page's user, so that it is refused if someone else has since signed in.
import { Refusal, user } from "./page.js";

const SIGNED_OUT = "You are no longer signed in. Sign in again in another tab, and what you typed here is kept.";
const UNREACHABLE = "dicast cannot be reached. Check the network and try again; what you typed is kept.";

// XMLHttpRequest, because fetch does not report the progress of an upload.
export function request(address, { body, type = "json", progress, timeout = 0 } = {}) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open(body ? "POST" : "GET", address);
    call.setRequestHeader("X-Part", "yes");
    call.setRequestHeader("X-Tab-User", encodeURIComponent(user));
    if (progress) call.upload.onprogress = (event) => progress(event.loaded / event.total);
    call.onerror = () => reject(new Refusal({ message: UNREACHABLE }));
    call.timeout = timeout;
    call.ontimeout = call.onerror;
    call.onload = () => {
      const isJson = call.getResponseHeader("Content-Type") === "application/json";
      if (call.status === 200) resolve(type === "json" ? JSON.parse(call.responseText) : call.responseText);
      else if (call.status === 401) reject(new Refusal({ message: SIGNED_OUT }));
      else reject(new Refusal(isJson ? JSON.parse(call.responseText).error : { message: UNREACHABLE }));
    };
    call.send(body);
  });
}

// An EventSource cannot send headers, so its address names the user.
export function streamAddress(address) {
  const url = new URL(address, location.href);
  url.searchParams.set("tab_user", user);
  return url.href;
}
