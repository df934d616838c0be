// A reporter for `node --test`. Node's own say neither which file a test is in nor how it ended.
"use strict";
const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");
const { inspect } = require("util");
const report = require("./javascript_report.cjs");
const tap = require("./node_tap.cjs");

// Node's events have the type `any`, since their shape differs between its versions.
/**
 * @typedef {object} TestFile
 * @property {string} file
 * @property {report.Case[]} cases
 * @property {string} stdout
 * @property {string} stderr
 * @property {boolean} isTap
 * @property {boolean} [hasFailed]
 */

// The library can print too, so across the bridge no case is taken from a file's output.
const IS_BRIDGED = fs.existsSync(`${process.env.WARRANT_TOOLS}/imports`);
const LOAD_ERROR = /SyntaxError|Cannot find (module|package)|ERR_(UNKNOWN_FILE|REQUIRE_ESM|PACKAGE)/;

function pathOf(name = "") {
    return name.startsWith("file:") ? fileURLToPath(name) : path.resolve(name);
}

/** @type {(error: any) => string} */
function messageOf(error) {
    const cause = error?.cause ?? error;
    const text = cause?.stack ?? cause?.message ?? cause ?? "";
    return typeof text === "string" ? text : inspect(text);
}

/** @type {(file: string) => boolean} */
function usesTap(file) {
    try {
        return /(require\(|from )["']tap["']/.test(fs.readFileSync(file, "utf8"));
    } catch {
        return false;
    }
}

function readEndings() {
    const notes = `${process.env.WARRANT_SCRATCH}/endings`;
    const lines = fs.readFileSync(notes, "utf8").split("\n").filter(Boolean);
    return new Map(lines.map(line => JSON.parse(line)).map(note => [note.file, note]));
}

class Run {
    /** @type {Map<string, TestFile>} */
    files = new Map();
    /** @type {any[]} */
    open = []; // the tests that have started, by depth
    hasOtherFault = false;
    /** @type {unknown} */
    failedAssertion; // the first of the tap test that is being reported

    /** @param {string} name */
    file(name) {
        const file = pathOf(name);
        if (!this.files.has(file))
            this.files.set(file, { file, cases: [], stdout: "", stderr: "", isTap: usesTap(file) });
        return /** @type {TestFile} */ (this.files.get(file));
    }

    /** @type {(data: any, hasFailed: boolean) => void} */
    end(data, hasFailed) {
        const { error, type } = data.details ?? {};
        const entry = this.file(this.open[0]?.file ?? data.file);
        // An assertion of tap outside any test is nested in nothing that has started.
        const groups = this.open.slice(0, data.nesting).filter(Boolean);
        this.open = this.open.slice(0, groups.length);
        if (data.nesting === 0 && pathOf(data.name) === entry.file) {
            entry.hasFailed = hasFailed;
            return;
        }
        // tap reports a test as a group of its assertions. Those have no lasting names: one that
        // fails may be named after its error.
        if (entry.isTap && type !== "suite" && groups.length > 0) {
            if (hasFailed) this.failedAssertion ??= error;
            return;
        }
        // Any other group is no test, but a hook of its own can fail.
        const failsByItself = hasFailed && error?.failureType !== "subtestsFailed";
        if (type === "suite" && !failsByItself && !entry.isTap) return;
        const titles = [...groups.map(test => test.name), data.name];
        let outcome = hasFailed ? "failed" : "passed";
        if (data.todo || (data.skip && !hasFailed)) outcome = "skipped";
        const message = messageOf(hasFailed ? this.failedAssertion ?? error : error);
        if (hasFailed) this.failedAssertion = undefined;
        entry.cases.push({ file: entry.file, titles, outcome, message });
    }

    /** @param {{type: string, data: any}} event */
    take({ type, data }) {
        if (type === "test:start") this.open[data.nesting] = data;
        else if (type === "test:pass") this.end(data, false);
        else if (type === "test:fail") this.end(data, true);
        else if (type === "test:stdout") this.file(data.file).stdout += data.message;
        else if (type === "test:stderr") this.file(data.file).stderr += data.message;
        else if (type === "test:diagnostic" && /coverage does not meet/.test(data.message))
            this.hasOtherFault = true;
    }
}

// The file is a case itself if it has no others, or if they do not account for how it ended.
/** @type {(file: TestFile, end?: {ending?: string, status?: number}) => report.Case[]} */
function casesOf({ file, cases, stdout, stderr, hasFailed }, { ending, status = 0 } = {}) {
    let isStopped = ending === "stopped";
    if (cases.length === 0 && !IS_BRIDGED) {
        const printed = tap.read(stdout);
        cases = printed.cases.map(({ title, outcome }) => ({ file, titles: [title], outcome }));
        isStopped ||= cases.length > 0 && !printed.isWhole;
    }
    /** @type {(outcome: string, message?: string) => report.Case[]} */
    const own = (outcome, message) => [...cases, { file, titles: [], outcome, message }];
    const isExplained = cases.some(one => one.outcome === "failed") && !(status > 1);
    if (cases.length === 0 && hasFailed && LOAD_ERROR.test(stderr)) return own("unbuilt", stderr);
    if (isStopped) return own("failed", `${stderr}\nits process was ended before the file was done`);
    if ((hasFailed || status > 0) && !isExplained) return own("failed", stderr);
    const all = cases.length > 0 ? cases : own("passed");
    return all.map(one => ({ ...one, suitsTripwire: ending === "finished" }));
}

// Output that names no file is put down to the working folder.
/** @type {(file: TestFile) => boolean} */
function isTestFile({ file, cases }) {
    return file !== process.cwd() || cases.length > 0;
}

/** @type {(events: AsyncIterable<any>) => AsyncGenerator<string>} */
module.exports = async function* (events) {
    const run = new Run();
    for await (const event of events) run.take(event);
    const endings = readEndings();
    for (const file of endings.keys()) run.file(file);
    // A helper that only defines tests for others has no ending.
    const files = [...run.files.values()].filter(isTestFile);
    report.write(files.flatMap(entry => casesOf(entry, endings.get(entry.file))), run.hasOtherFault);
    yield "";
};
