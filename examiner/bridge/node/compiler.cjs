// Runs the project's own transform, in the workspace's cell. It works in a thread of its own, so that
// `require` can wait for it. Its answers are kept on disk, so that few test files have to start it.
"use strict";
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const threads = require("node:worker_threads");

const CACHE = `${tmpdir()}/warrant-bridge`;

/** @typedef {Record<string, (...args: any[]) => unknown>} Transform */

class Compiler {
    answers = new Int32Array(new SharedArrayBuffer(4));
    /** @type {threads.MessagePort | undefined} */
    port;
    /** Of each answer that the thread has given. @type {number[]} */
    durations = [];

    /** @param {string} file It exports `startTransform`. @param {string} settings For that function. */
    constructor(file, settings) {
        this.start = { file, settings };
    }

    /** @type {(...question: string[]) => any} */
    ask(...question) {
        const digest = createHash("sha256")
            .update(JSON.stringify([this.start, question]))
            .digest("hex");
        const file = `${CACHE}/${digest}`;
        if (fs.existsSync(file)) return JSON.parse(fs.readFileSync(file, "utf8"));
        const answer = this.askThread(question);
        fs.mkdirSync(CACHE, { recursive: true });
        fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify(answer));
        fs.renameSync(`${file}.${process.pid}`, file);
        return answer;
    }

    /** While the thread is there, and has not worked for as long again as it took to start. */
    isWorthAskingAhead() {
        return this.durations.reduce((sum, one) => sum + one, 0) < 2 * (this.durations[0] ?? 0);
    }

    /** @param {string[]} question */
    askThread(question) {
        const start = process.uptime();
        this.port ??= this.startThread();
        Atomics.store(this.answers, 0, 0);
        this.port.postMessage(question);
        Atomics.wait(this.answers, 0, 0);
        this.durations.push(process.uptime() - start);
        const { answer, failure } = threads.receiveMessageOnPort(this.port)?.message ?? {};
        if (failure) throw new SyntaxError(failure);
        return answer ?? null;
    }

    startThread() {
        const { port1, port2: port } = new threads.MessageChannel();
        const workerData = { ...this.start, port, answers: this.answers };
        new threads.Worker(__filename, { workerData, transferList: [port] }).unref();
        return port1;
    }
}

/** @param {{file: string, settings: string, port: threads.MessagePort, answers: Int32Array}} data */
function answerQuestions({ file, settings, port, answers }) {
    /** @type {Promise<Transform> | undefined} */
    let transform;
    port.on("message", async ([name, ...args]) => {
        try {
            const started = await (transform ??= require(file).startTransform(settings));
            port.postMessage({ answer: await started[name](...args) });
        } catch (error) {
            port.postMessage({ failure: String(error) });
        }
        Atomics.store(answers, 0, 1);
        Atomics.notify(answers, 0);
    });
}

module.exports = { Compiler };
if (require.main === module) answerQuestions(threads.workerData);
