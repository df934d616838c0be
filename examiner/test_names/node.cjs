// The listeners for node:test, jest and vitest, which write the log of log.h. Node loads this first.
"use strict";
const fs = require("fs");
/** @type {any} */
const Module = require("module");
const path = require("path");
const { fileURLToPath, pathToFileURL } = require("url");

// What belongs to a runner has the type `any`, since its shape differs between their versions.

const FOLDER = "/warrant/report";
const WORKSPACE = "/warrant/workspace/";
const OPTION = "--require=/warrant/listeners/node.cjs";
const TEST_FILE = /(^|[^a-z])(test|spec)s?([^a-z]|$)/i;
const OTHER_RUNNER = /\/node_modules\/(mocha|tape|jasmine|uvu)\/bin\b/;
// Tests may replace these.
const { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } = fs;

// Whether a runner is at work in a process that has started this one.
function isNested() {
    for (let pid = process.pid; pid > 1; ) {
        if (existsSync(`${FOLDER}/running-${pid}`)) return true;
        const status = readFileSync(`/proc/${pid}/stat`, "latin1");
        pid = Number(status.slice(status.lastIndexOf(")")).split(" ")[2]);
    }
    return false;
}

// A folder outside the workspace may have another name each time.
/** @type {(file: string) => string} */
function nameOfFile(file) {
    return file.startsWith(WORKSPACE) ? file.slice(WORKSPACE.length) : path.basename(file);
}

/** @type {(id: number, lines: string[]) => void} */
function writeLog(id, lines) {
    const text = lines.map(line => `${id} ${line.replace(/\n/g, " ")}\n`).join("");
    quietly(() => appendFileSync(`${FOLDER}/names`, text.split(WORKSPACE).join("")));
}

// The tests, and the programs that they start, get the variable as the command gave it.
function removeOption() {
    const rest = (process.env.NODE_OPTIONS || "").replace(OPTION, "").trim();
    if (rest) process.env.NODE_OPTIONS = rest;
    else delete process.env.NODE_OPTIONS;
}

class Run {
    /** @param {string} runner */
    constructor(runner) {
        this.id = process.pid;
        this.mark = `${FOLDER}/running-${this.id}`;
        /** @type {string[]} */
        this.lines = [];
        this.write([`start ${runner}`]);
        writeFileSync(this.mark, runner);
        // Vitest's workers load this file too, and then remove the option themselves.
        if (runner !== "vitest") removeOption();
    }

    /** @param {string[]} lines */
    write(lines) {
        writeLog(this.id, lines);
    }

    /** @type {(outcome: string, file: string, titles: string[]) => void} */
    add(outcome, file, titles) {
        this.lines.push(`${outcome} ${[nameOfFile(file), ...titles].join(" > ")}`);
    }

    end() {
        this.write([...this.lines.splice(0), "end"]);
        quietly(() => rmSync(this.mark));
    }
}

// No fault of a listener's may reach the program.
/** @type {<Result>(work: () => Result) => Result | undefined} */
function quietly(work) {
    try {
        return work();
    } catch {
        return undefined;
    }
}

// In a handler of "exit": the files on the stack of the call of process.exit, or null if none.
function callersOfExit() {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Error.stackTraceLimit = 50;
    Error.prepareStackTrace = (_, frames) => frames.map(frame => frame.getFileName() || "");
    const stack = /** @type {string[]} */ (/** @type {unknown} */ (new Error().stack));
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    const exit = stack.indexOf("node:internal/process/per_thread");
    if (exit < 0) return null;
    return stack.slice(exit + 1).map(name => (name.startsWith("file:") ? fileURLToPath(name) : name));
}

/** @type {(file: string) => boolean} */
function isProjects(file) {
    return file.startsWith("/") && !/\/node_modules\/|^\/usr\/|^\/warrant\/listeners\//.test(file);
}

// A test file may end its own process, and so may its helpers and a test framework.
/** @type {(script: string) => boolean} */
function isStoppedByCode(script) {
    const callers = callersOfExit();
    if (!callers) return false;
    const caller = callers.find(isProjects);
    if (caller) return caller !== script && !TEST_FILE.test(nameOfFile(caller));
    return !callers.some(name => /\/(node_modules|test_runner)\//.test(name));
}

/** @type {(assert?: any) => boolean} */
function hasBluntAssertions(assert = require("assert")) {
    const claims = ["ok", "equal", "strictEqual", "deepEqual", "deepStrictEqual"];
    // A test may spy on what the code under test asserts.
    return claims.some(claim => quietly(() => !assert[claim]._isMockFunction && [assert[claim](0, 1)]));
}

/** @type {(expect: any) => boolean} */
function hasBluntMatchers(expect) {
    /** @type {any[][]} */
    const claims = [["toBe", 1], ["toEqual", 1], ["toStrictEqual", 1], ["toBeTruthy"]];
    return claims.some(([claim, ...wanted]) => quietly(() => [expect(0)[claim](...wanted)]));
}

/** @type {(run: Run, script: string, test: any) => void} */
function addNodeTest(run, script, test) {
    const titles = [];
    for (let at = test; at.parent; at = at.parent) titles.unshift(at.name);
    let outcome = test.passed ? "passed" : "failed";
    if (test.skipped || test.isTodo) outcome = "skipped";
    run.add(outcome, script, titles);
}

// A program whose tests cannot be named counts as one. It is left to the roster, since some end in
// the code under test by design.
/** @type {(name: string, script: string, status: number) => void} */
function addProgram(name, script, status) {
    const hasPassed = status === 0 && !isStoppedByCode(script);
    const tripwire = hasPassed && hasBluntAssertions() ? ["tripwire"] : [];
    writeLog(process.pid, ["start node", `${hasPassed ? "passed" : "failed"} ${name}`, ...tripwire, "end"]);
}

// Each test is an asynchronous resource. A reporter would take the place of the command's own.
/** @type {(script: string) => void} */
function listenToNodeTest(script) {
    /** @type {any[]} */
    const resources = [];
    /** @type {(resource: object) => boolean} */
    const isTest = resource => resource.constructor.name === "Test";
    /** @type {Run | null | undefined} */
    let run = process.env.NODE_TEST_CONTEXT ? new Run("node") : null;
    /** @type {(id: number, type: string, trigger: number, resource: object) => void} */
    const init = (id, type, trigger, resource) => {
        if (type !== "Test" || !isTest(resource)) return;
        // The first is the root, which `node --test` itself has too.
        if (resources.push(resource) > 1 && !run) run = quietly(() => new Run("node"));
    };
    require("async_hooks").createHook({ init }).enable();
    process.on("exit", status => quietly(() => {
        const isProgram = script.startsWith(WORKSPACE) && !process.execArgv.includes("--test");
        if (!run) return isProgram && addProgram(nameOfFile(script), script, status);
        const tests = resources.filter(test => test.parent);
        const haveEnded = tests.length > 0 && tests.every(test => test.endTime !== null);
        if (status === 0 && !haveEnded && isStoppedByCode(script)) return;
        for (const test of tests) addNodeTest(run, script, test);
        if (hasBluntAssertions()) run.write(["tripwire"]);
        run.end();
    }));
}

/** @type {(run: Run, results: any) => void} */
function addJestResults(run, results) {
    for (const file of results.testResults)
        for (const test of file.testResults) {
            const outcome = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
            run.add(outcome, file.testFilePath, [...test.ancestorTitles, test.title]);
        }
}

// Jest exits by itself after --listTests and the like, and many projects do in their teardown.
function isStoppedByJest() {
    const callers = callersOfExit() || [];
    const caller = callers.find(isProjects);
    return caller ? /teardown/i.test(caller) : callers.some(name => /\/@jest\/core\//.test(name));
}

/** @type {(runCLI: Function) => (...args: unknown[]) => Promise<unknown>} */
function listenedJest(runCLI) {
    return async (...args) => {
        const run = new Run("jest");
        // Its workers get these options.
        process.execArgv.push(OPTION);
        /** @type {(status: number) => unknown} */
        const endOnExit = status => (status !== 0 || isStoppedByJest()) && run.end();
        process.on("exit", endOnExit);
        try {
            const outcome = await runCLI(...args);
            quietly(() => addJestResults(run, outcome.results));
            return outcome;
        } finally {
            process.off("exit", endOnExit);
            run.end();
        }
    };
}

// After each file, while the `expect` that its tests had is still there.
/** @type {(runFile: Function, id: number) => (...args: any[]) => Promise<unknown>} */
function withTripwire(runFile, id) {
    return async (settings, project, environment, ...rest) => {
        const result = await runFile(settings, project, environment, ...rest);
        if (quietly(() => hasBluntMatchers(environment.global.expect))) writeLog(id, ["tripwire"]);
        return result;
    };
}

// `id` is the process of the run: this one, or for a worker its parent.
/** @type {(id: number) => void} */
function listenToJest(id) {
    const load = Module._load;
    /** @type {(request: string, parent: any, ...rest: unknown[]) => unknown} */
    Module._load = function (request, parent, ...rest) {
        const loaded = load.call(this, request, parent, ...rest);
        if (/\/jest-circus\/(build\/)?runner\.js$/.test(request))
            return withTripwire(loaded.default || loaded, id);
        if (request !== "@jest/core" || !/\/jest-cli\//.test(parent && parent.filename)) return loaded;
        return Object.create(loaded, { runCLI: { value: listenedJest(loaded.runCLI) } });
    };
}

/** @type {(run: Run, file: string, task: any, titles: string[]) => void} */
function addVitestTask(run, file, task, titles) {
    /** @type {Record<string, string>} */
    const outcomes = { pass: "passed", fail: "failed" };
    if (!task.tasks) run.add(outcomes[task.result && task.result.state] || "skipped", file, titles);
    for (const inner of task.tasks || []) addVitestTask(run, file, inner, [...titles, inner.name]);
}

// All that vitest tells its reporters goes through one method.
/** @type {(vitest: any) => void} */
function listenToVitestClass({ prototype }) {
    const { report } = prototype;
    /** @type {Run | null | undefined} */
    let run = null;
    /** @type {(this: any, event: string, ...args: unknown[]) => unknown} */
    prototype.report = function (event, ...args) {
        if (!run && ["onPathsCollected", "onTestRunStart"].includes(event))
            run = quietly(() => new Run("vitest"));
        if (run && ["onFinished", "onTestRunEnd"].includes(event)) {
            const ended = run;
            quietly(() => {
                for (const file of this.state.getFiles()) addVitestTask(ended, file.filepath, file, []);
            });
            run.end();
            run = null;
        }
        return report.call(this, event, ...args);
    };
}

// The class is exported from version 2 on, by a file that the program is about to load too.
/** @type {(script: string) => void} */
function listenToVitest(script) {
    const chunks = path.join(path.dirname(script), "dist/chunks");
    for (const name of fs.readdirSync(chunks).filter(one => /^cli-api\..*js$/.test(one)))
        import(pathToFileURL(path.join(chunks, name)).href)
            .then(loaded => Object.values(loaded).find(value => value && value.name === "Vitest"))
            .then(listenToVitestClass)
            .catch(() => {});
}

// The assertions of a file's tests are in these globals of its worker.
/** @type {(globals: any) => boolean} */
function isVitestBlunt(globals) {
    const expect = globals[Symbol.for("expect-global")];
    const { current } = globals.__vitest_worker__;
    if (current && current.type === "test") return false;
    // A test that runs beside the last one may be counting its assertions.
    const { assertionCalls } = expect.getState();
    const isBlunt = hasBluntMatchers(expect) || hasBluntAssertions(expect.assert) || hasBluntAssertions();
    expect.setState({ assertionCalls });
    return isBlunt;
}

// A worker is killed once its file is done, so the tripwire is tried whenever it reports between tests.
/** @type {(id: number, sender: any, method: string) => void} */
function listenToVitestWorker(id, sender, method) {
    const send = sender[method];
    removeOption();
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    sender[method] = function (...args) {
        if (quietly(() => isVitestBlunt(globalThis))) writeLog(id, ["tripwire"]);
        return send.apply(this, args);
    };
}

/** @type {(id: number) => boolean} */
function runsVitest(id) {
    return quietly(() => readFileSync(`${FOLDER}/running-${id}`, "latin1")) === "vitest";
}

function listen() {
    const script = quietly(() => fs.realpathSync(process.argv[1])) || "";
    const isTestFile = isProjects(script) && TEST_FILE.test(nameOfFile(script));
    const other = OTHER_RUNNER.exec(script);
    const { isMainThread, MessagePort } = require("worker_threads");
    if (runsVitest(process.pid)) return listenToVitestWorker(process.pid, MessagePort.prototype, "postMessage");
    if (!isMainThread) return;
    if (process.send && runsVitest(process.ppid)) return listenToVitestWorker(process.ppid, process, "send");
    if (/\/jest-worker\/.*processChild\.js$/.test(script)) return listenToJest(process.ppid);
    if (isNested()) return;
    if (script.endsWith("/vitest/vitest.mjs")) listenToVitest(script);
    else if (/\/(jest|jest-cli|react-scripts)\/(bin|scripts)\//.test(script)) listenToJest(process.pid);
    else if (other) process.on("exit", status => quietly(() => addProgram(other[1], script, status)));
    else if (process.env.NODE_TEST_CONTEXT || isTestFile) listenToNodeTest(script);
}

quietly(listen);
