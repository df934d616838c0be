// Loaded before each test file of `node --test`, which takes any status of 0 for a pass. This notes
// how the file ended, so that the reporter can tell when the code under test called process.exit.
"use strict";
const fs = require("fs");
const { fileURLToPath } = require("url");
const { isMainThread } = require("worker_threads");

const file = process.argv[1];
const notes = `${process.env.WARRANT_SCRATCH}/endings`;
const append = fs.appendFileSync;

/** @type {(ending: string, status?: number) => void} */
function note(ending, status) {
    append(notes, JSON.stringify({ file, ending, status }) + "\n");
}

function filesOnStack() {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Error.stackTraceLimit = 50;
    Error.prepareStackTrace = (_, frames) => frames.map(frame => frame.getFileName() || "");
    const names = /** @type {string[]} */ (/** @type {unknown} */ (new Error().stack));
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    return names.map(name => (name.startsWith("file:") ? fileURLToPath(name) : name));
}

// A test file may end its own process, and so may a test framework.
function ending() {
    const stack = filesOnStack();
    const exit = stack.indexOf("node:internal/process/per_thread");
    if (exit < 0) return "finished";
    const callers = stack.slice(exit + 1);
    const caller = callers.find(name => name.startsWith("/") && !name.includes("/node_modules/"));
    if (caller) return caller === file ? "left" : "stopped";
    return callers.some(name => /\/(node_modules|test_runner)\//.test(name)) ? "left" : "stopped";
}

if (isMainThread && String(process.ppid) === process.env.WARRANT_NODE_PID) {
    note("stopped");
    process.on("exit", status => note(ending(), status));
}
