// Which script a function was written in, and which ones are on the stack.
"use strict";

const BRIDGE_FRAMES = 30;
const SLOT = "warrant bridge: the function in question";
/** @type {WeakMap<Function, string>} */
const scripts = new WeakMap();
/** @type {Map<string, string>} */
const urls = new Map();
/** @type {import("node:inspector").Session | undefined} */
let session;

// A session with the same thread answers at once.
/** @type {(method: string, parameters?: object) => any} */
function post(method, parameters = {}) {
    let answer;
    session?.post(method, parameters, (_, result) => (answer = result));
    return answer;
}

// Only the inspector knows a function's script. It starts when first needed, since most tests hand
// the library nothing that calls for it.
function connect() {
    session = new (require("node:inspector").Session)();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
    post("Debugger.enable");
    post("Debugger.setSkipAllPauses", { skip: true });
}

/** @type {(method: Function) => string} */
function findScript(method) {
    if (!session) connect();
    Reflect.set(globalThis, SLOT, method);
    const { objectId } = post("Runtime.evaluate", {
        expression: `this["${SLOT}"]`,
        objectGroup: SLOT,
    }).result;
    Reflect.deleteProperty(globalThis, SLOT);
    /** @type {{name: string, value: any}[]} */
    const facts =
        post("Runtime.getProperties", { objectId, ownProperties: true }).internalProperties ?? [];
    post("Runtime.releaseObjectGroup", { objectGroup: SLOT });
    const location = facts.find(fact => fact.name === "[[FunctionLocation]]")?.value.value;
    return location ? urls.get(location.scriptId) || "unnamed" : "";
}

// A path or a URL; empty for one that is built in or bound.
/** @type {(method: Function) => string} */
exports.scriptOf = function (method) {
    const script = scripts.get(method) ?? findScript(method);
    scripts.set(method, script);
    return script;
};

/** @type {(error: Error, frames: NodeJS.CallSite[]) => unknown} */
const keepFrames = (_, frames) => frames;

/** @type {(running: Function, depth: number) => string | undefined} */
function firstScriptBelow(running, depth) {
    const { prepareStackTrace, stackTraceLimit } = Error;
    const holder = /** @type {{stack: NodeJS.CallSite[]}} */ ({});
    Error.stackTraceLimit = depth;
    Error.prepareStackTrace = keepFrames;
    Error.captureStackTrace(holder, running);
    const frames = holder.stack;
    Error.stackTraceLimit = stackTraceLimit;
    Error.prepareStackTrace = prepareStackTrace;
    return frames.map(frame => frame.getFileName() ?? "").find(Boolean);
}

// The script that has called `running`, past built-in functions. Each frame takes microseconds, and
// the first nearly always tells.
/** @type {(running: Function) => string} */
exports.callerOf = running => firstScriptBelow(running, 1) ?? firstScriptBelow(running, 3) ?? "";

/** @type {(stack: unknown) => string[]} */
const linesOf = stack =>
    String(stack)
        .split("\n")
        .filter(line => !line.includes(__dirname));

// Puts the test's frames in the place of the bridge's, after the library's.
/** @param {Error} error */
exports.joinStacks = function (error) {
    const stack = Object.getOwnPropertyDescriptor(error, "stack") && error.stack;
    if (typeof stack !== "string" || !stack.includes(__dirname)) return;
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit += BRIDGE_FRAMES;
    const own = linesOf(new Error().stack)
        .slice(1)
        .filter(line => !line.includes("(<anonymous>)"));
    Error.stackTraceLimit = stackTraceLimit;
    const lines = linesOf(stack);
    const joined = [...lines, ...own.filter(line => !lines.includes(line))];
    Reflect.defineProperty(error, "stack", { value: joined.join("\n"), writable: true });
};
