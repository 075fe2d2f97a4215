// Keeps small records in the browser for the page's user.
//
// Computers are shared, and a record may hold a student's code or a hidden test. So it is encrypted with a key that
// only this account's pages carry. Over plain HTTP a browser cannot encrypt, and there a record lasts only as long as
// its tab.
import { user } from "./page.js";

const PREFIX = "kept ";
const LIFETIME_MS = 30 * 24 * 3600 * 1000;
const MAX_CHARACTERS = 1_000_000;
const NONCE_BYTES = 12;

const store = crypto.subtle ? localStorage : sessionStorage;
const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
export const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const secret = fromBase64(document.body.dataset.browserKey);
const key = user && crypto.subtle?.importKey("raw", secret, "AES-GCM", false, ["encrypt", "decrypt"]);

const itemName = (name) => `${PREFIX}${user} ${name}`;
const timeOf = (item) => parseInt(store.getItem(item));
const oldestFirst = () => Object.keys(store).filter((item) => item.startsWith(PREFIX)).sort((a, b) => timeOf(a) - timeOf(b));

async function encrypt(text) {
  if (!key) return text;
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await key, new TextEncoder().encode(text));
  return toBase64(iv) + toBase64(new Uint8Array(sealed));
}

async function decrypt(text) {
  if (!key) return text;
  const bytes = fromBase64(text);
  const iv = bytes.slice(0, NONCE_BYTES);
  return new TextDecoder().decode(await crypto.subtle.decrypt({ name: "AES-GCM", iv }, await key, bytes.slice(NONCE_BYTES)));
}

// When the browser's storage is full, the oldest records make room.
function write(item, text) {
  try {
    store.setItem(item, text);
  } catch {
    const [oldest] = oldestFirst();
    if (!oldest) return;
    store.removeItem(oldest);
    write(item, text);
  }
}

export const readText = (name) => store.getItem(itemName(name));
export const writeText = (name, text) => write(itemName(name), text);
export const removeText = (name) => store.removeItem(itemName(name));

// The oldest comes first.
export function namesStartingWith(start) {
  const items = oldestFirst().filter((item) => item.startsWith(itemName(start)));
  return items.map((item) => item.slice(itemName("").length));
}

// Returns the record as a text to store, or null if it cannot be kept.
export async function seal(record) {
  const json = JSON.stringify(record);
  if (!user || json.length > MAX_CHARACTERS) return null;
  return `${Date.now()} ${await encrypt(json)}`;
}

export async function unseal(text) {
  if (!text) return null;
  try {
    return JSON.parse(await decrypt(text.slice(text.indexOf(" ") + 1)));
  } catch {
    return null; // It is from another dicast that had this address.
  }
}

// For a record that all tabs share. Typed work goes through kept.js.
export async function saveRecord(name, record) {
  const text = await seal(record);
  if (text) writeText(name, text);
}

export const loadRecord = (name) => unseal(readText(name));

for (const item of oldestFirst()) {
  if (Date.now() - timeOf(item) > LIFETIME_MS) store.removeItem(item);
}
