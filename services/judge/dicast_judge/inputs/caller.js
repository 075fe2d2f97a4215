// Starts in place of a JavaScript solution to a function task. tasks/function.py has the protocol.
"use strict";

const { readFileSync, writeSync } = require("fs");
const Module = require("module");
const vm = require("vm");
// A solution's own `Map` or `Set` becomes a global for its test.
const { Array, ArrayBuffer, Error, Function, Map, Math, Number, Object, Promise, Proxy, Set, String, process } = globalThis;

const SEPARATOR = "\0dicast\0";
const SOURCE = "/box/solution.js";
const LONGEST_PART = 200;
const NAME = /[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;
const CALLED_WITHOUT_NEW = /(?<![\p{ID_Continue}$]|new +)[\p{ID_Start}$_][\p{ID_Continue}$]*(?=\()/gu;
const CONTINUES_A_STATEMENT = /^(\s|[.?:)\]}]|(else|catch|finally)\b)/;
const COMMENTS = /^(\s|\/\/.*|\/\*[^]*?\*\/)*/;
const BLOCK = /^(\{|(for|while|do|if|switch|try)\b)/;
const ASSIGNMENT = /^[\p{ID_Continue}$.[\]'", ]+(([-+*/%&|^?]*|<<|>>>?)=(?![=>])|(\+\+|--)\s*(;|$))/u;
const ESCAPES = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

async function main() {
  // `console.assert` would only print, and so pass a wrong solution.
  const source = readFileSync(0, "utf8").replaceAll("console.assert(", "assert(");
  let statements;
  try {
    statements = statementsIn(source);
  } catch (error) {
    separate();
    end("invalid", `The test is not valid JavaScript: ${error.message}`);
  }
  if (process.argv[2] === "--only-compile") return;
  try {
    const names = loadSolution(source);
    Object.assign(globalThis, { True: true, False: false, None: null, print, require });
    if (source.includes("assert")) globalThis.assert = require("assert");
    for (const [name, value] of names) Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  } catch (error) {
    separate();
    fail("Loading the solution", error);
  }
  separate();
  for (const { text, script } of statements) {
    try {
      let value = script.runInThisContext({ displayErrors: false });
      if (BLOCK.test(text) || ASSIGNMENT.test(text)) continue;
      if (value instanceof Promise) value = await value;
      if (value !== undefined && value !== null) print(repr(value));
    } catch (error) {
      fail(firstLine(text), error);
    }
  }
  end("finished");
}

// A statement ends before a line that does not go on with it, if it is whole by then.
function statementsIn(source) {
  const lines = source.split("\n");
  const statements = [];
  let start = 0;
  for (let next = 1; next <= lines.length; next++) {
    const isLast = next === lines.length;
    if (!isLast && (!lines[next] || CONTINUES_A_STATEMENT.test(lines[next]))) continue;
    const text = lines.slice(start, next).join("\n");
    try {
      const script = new vm.Script(text, { filename: "<test>", lineOffset: start });
      statements.push({ text: text.replace(COMMENTS, ""), script });
      start = next;
    } catch (error) {
      if (isLast) throw error;
    }
  }
  return statements;
}

// Returns what the solution exports, and those of its own names that the test mentions.
function loadSolution(test) {
  const source = readFileSync(SOURCE, "utf8").replace(/^#!/, "//");
  const solution = new Module(SOURCE);
  const given = { exports: solution.exports, require, module: solution, __filename: SOURCE, __dirname: "/box" };
  const body = `${source}\n;return function () { return eval(arguments[0]); };`;
  const run = vm.compileFunction(body, Object.keys(given), { filename: SOURCE });
  const valueOf = run.apply(solution.exports, Object.values(given));
  const names = new Map(Object.entries(solution.exports ?? {}));
  if (typeof solution.exports === "function") names.set(solution.exports.name, solution.exports);
  const calledWithoutNew = new Set(test.match(CALLED_WITHOUT_NEW));
  const mentioned = new Set(test.match(NAME));
  for (const name of new Set(source.match(NAME))) {
    if (!mentioned.has(name) || names.has(name)) continue;
    try {
      const value = valueOf(name);
      if (!Object.is(value, globalThis[name])) names.set(name, value);
    } catch {
      // It is a keyword, a property or a local variable.
    }
  }
  return Array.from(names, ([name, value]) => [name, calledWithoutNew.has(name) ? callableWithoutNew(value) : value]);
}

// So that `Stack()` in a test serves Python and JavaScript alike.
function callableWithoutNew(value) {
  if (typeof value !== "function") return value;
  const text = Function.prototype.toString.call(value);
  const isConstructor = /^\p{Lu}/u.test(value.name) && value.prototype && /\bthis\./.test(text);
  return /^class\b/.test(text) || isConstructor ? new Proxy(value, { apply: (type, _, values) => new type(...values) }) : value;
}

function print(...values) {
  const words = values.map((value) => (typeof value === "string" ? value : repr(value)));
  process.stdout.write(`${words.join(" ")}\n`);
}

// Returns the value as Python's prompt shows the like of it.
function repr(value, outer = []) {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return reprOfNumber(value);
  if (typeof value === "string") return reprOfString(value);
  if (typeof value !== "object") return String(value);
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  if (outer.includes(value)) return isList ? "[...]" : "{...}";
  const within = [...outer, value];
  const inner = (each) => repr(each, within);
  if (isList) return `[${Array.from(value, inner).join(", ")}]`;
  if (value instanceof Set) return value.size ? `{${Array.from(value, inner).join(", ")}}` : "set()";
  if (value.toString && value.toString !== Object.prototype.toString) return String(value);
  const entries = value instanceof Map ? Array.from(value) : Object.entries(value);
  return `{${entries.map(([key, each]) => `${inner(key)}: ${inner(each)}`).join(", ")}}`;
}

function reprOfNumber(number) {
  if (Number.isNaN(number)) return "nan";
  if (!Number.isFinite(number)) return number > 0 ? "inf" : "-inf";
  const size = Math.abs(number);
  if (size === 0 || (size >= 1e-4 && size < 1e16)) return String(number);
  return number.toExponential().replace(/e([-+])(\d)$/, "e$10$2");
}

function reprOfString(text) {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/\\|(?! )[\p{C}\p{Z}]/gu, (character) => ESCAPES[character] ?? numbered(character));
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}

function numbered(character) {
  const digits = character.codePointAt(0).toString(16);
  if (digits.length <= 2) return `\\x${digits.padStart(2, "0")}`;
  return digits.length <= 4 ? `\\u${digits.padStart(4, "0")}` : `\\U${digits.padStart(8, "0")}`;
}

function fail(what, error) {
  const trace = error instanceof Error ? String(error.stack) : repr(error);
  const lines = trace.split("\n").filter((line) => !/^\s+at .*(node:|\/box\/main\.js)/.test(line));
  process.stderr.write(`${lines.join("\n")}\n`);
  if (error?.code === "ERR_ASSERTION" && !trace.includes(SOURCE)) end("asserted", `${what} failed`);
  end("raised", `${what} threw ${firstLine(error instanceof Error ? String(error) : trace)}`);
}

function firstLine(text) {
  return text.split("\n", 1)[0].trim().slice(0, LONGEST_PART);
}

function separate(after = "") {
  writeSync(1, SEPARATOR + after);
}

// It does not wait for what the solution has scheduled.
function end(status, message = "") {
  separate(`${status} ${message}\n`);
  process.exit(status === "finished" ? 0 : 1);
}

main();
