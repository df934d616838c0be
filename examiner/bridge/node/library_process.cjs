// The library's process, as the check's side sees it: a channel that ends if a call takes too long.
"use strict";
// By name, so that `mkfifo` does not count as a program that a test has started.
const { execFileSync, spawn } = require("node:child_process");
const { closeSync, mkdtempSync, openSync, rmSync } = require("node:fs");
const { Worker } = require("node:worker_threads");
const { Broken, Channel } = require("./channel.cjs");

// What the library and its children print must stay out of the messages.
const MOVE_STREAMS = 'exec "$@" 3<&0 4>&1 </dev/null >&2';
// The cells of the memory that the watchdog shares.
const CALL = 0;
const MILLISECONDS = 1;
const IS_LATE = 2;

// A thread of its own, since the tests' thread is blocked in a read. That read ends with the process.
const WATCHDOG = `
    const { state, pid } = require("node:worker_threads").workerData;
    for (let last = 0, waited = 0; waited <= Atomics.load(state, ${MILLISECONDS}); ) {
        Atomics.wait(state, ${IS_LATE}, 0, 250);
        const call = Atomics.load(state, ${CALL});
        waited = call !== 0 && call === last ? waited + 250 : 0;
        last = call;
    }
    Atomics.store(state, ${IS_LATE}, 1);
    process.kill(pid, "SIGKILL");`;

// The pipes that `spawn` makes belong to the event loop, and do not block.
function makePipes() {
    const folder = mkdtempSync(`${process.env.WARRANT_SCRATCH}/pipes-`);
    const paths = [`${folder}/questions`, `${folder}/answers`];
    execFileSync("mkfifo", paths);
    const pipes = paths.map(path => {
        const both = openSync(path, "r+"); // else opening one end would wait for the other
        const ends = { reading: openSync(path, "r"), writing: openSync(path, "w") };
        closeSync(both);
        return ends;
    });
    rmSync(folder, { recursive: true });
    return pipes;
}

class LibraryProcess extends Channel {
    /** @param {{command: string[], cwd: string, env: NodeJS.ProcessEnv}} start */
    constructor({ command, cwd, env }) {
        const [questions, answers] = makePipes();
        super(answers.reading, questions.writing);
        this.child = spawn("warrant-run", ["sh", "-c", MOVE_STREAMS, "sh", ...command], {
            cwd,
            env,
            stdio: [questions.reading, answers.writing, "inherit"],
        });
        this.child.unref();
        closeSync(questions.reading);
        closeSync(answers.writing);
        this.calls = 0;
        this.state = new Int32Array(new SharedArrayBuffer(12));
        const workerData = { state: this.state, pid: this.child.pid };
        this.watchdog = new Worker(WATCHDOG, { eval: true, execArgv: [], env: {}, workerData });
        this.watchdog.unref();
    }

    /** @param {number} seconds How long it may take. */
    beginCall(seconds) {
        Atomics.store(this.state, MILLISECONDS, seconds * 1000);
        Atomics.store(this.state, CALL, ++this.calls);
    }

    endCall() {
        Atomics.store(this.state, CALL, 0);
    }

    ending() {
        return this.state[IS_LATE] ? new Broken("the library did not answer in time") : super.ending();
    }

    close() {
        this.endCall();
        this.watchdog.terminate();
        this.child.kill("SIGKILL");
        closeSync(this.incoming);
        closeSync(this.outgoing);
    }
}

module.exports = { LibraryProcess };
