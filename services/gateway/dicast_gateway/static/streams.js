// Server-sent events that outlast a lost connection, and report when they are not coming.
import { streamAddress } from "./requests.js";
import { markFresh, markStale, pauseAfter } from "./staleness.js";

// The gateway sends a heartbeat every 15 s.
const SILENCE_MS = 35000;
const LOST = "The connection to dicast was lost. Trying again.";
const running = new Set();

// Each connection starts with the whole present state, so one that opens again has missed nothing.
export class Stream {
  #address;
  #handlers;
  #source = null;
  #retryTimer;
  #failures = 0;
  #connectedAt = 0;
  #heardAt = Date.now();

  // `handlers` has a function for each type of event, which gets the event's data.
  constructor(address, handlers) {
    this.#address = address;
    this.#handlers = { alive() {}, ...handlers };
    running.add(this);
    this.resume();
  }

  close() {
    this.pause();
    running.delete(this);
  }

  pause() {
    this.#disconnect();
    markFresh(this);
  }

  resume() {
    this.#disconnect();
    if (document.hidden) return;
    markStale(this, this.#heardAt);
    this.#connect();
  }

  // A connection can hang without an error, such as when the computer has slept or has changed networks.
  checkSilence() {
    const silence = Date.now() - Math.max(this.#heardAt, this.#connectedAt);
    if (this.#source && silence > SILENCE_MS) this.#retry();
  }

  #connect() {
    const source = new EventSource(streamAddress(this.#address));
    this.#source = source;
    this.#connectedAt = Date.now();
    for (const [type, handle] of Object.entries(this.#handlers)) {
      source.addEventListener(type, ({ data }) => {
        this.#heardAt = Date.now();
        this.#failures = 0;
        markFresh(this);
        handle(JSON.parse(data));
      });
    }
    source.addEventListener("gone", ({ data }) => {
      this.#disconnect();
      markStale(this, this.#heardAt, JSON.parse(data));
    });
    source.addEventListener("error", () => this.#retry());
  }

  #disconnect() {
    clearTimeout(this.#retryTimer);
    this.#source?.close();
    this.#source = null;
  }

  #retry() {
    this.#disconnect();
    markStale(this, this.#heardAt, LOST);
    this.#failures++;
    this.#retryTimer = setTimeout(() => this.#connect(), pauseAfter(this.#failures));
  }
}

const pauseAll = () => running.forEach((stream) => stream.pause());
const resumeAll = () => running.forEach((stream) => stream.resume());

// A browser has only six connections to a server, so a tab that is out of sight gives its own up.
document.addEventListener("visibilitychange", () => (document.hidden ? pauseAll() : resumeAll()));
addEventListener("pagehide", pauseAll);
addEventListener("pageshow", ({ persisted }) => persisted && resumeAll());
addEventListener("online", resumeAll);
addEventListener("offline", resumeAll);
setInterval(() => running.forEach((stream) => stream.checkSilence()), 1000);
