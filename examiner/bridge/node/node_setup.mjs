// Loaded before each test file of `node --test`, after the project's own hooks.
import { register } from "node:module";
import { after, beforeEach } from "node:test";
import { MessageChannel, isMainThread } from "node:worker_threads";
import { GRACE_MILLISECONDS, Session } from "./session.cjs";
import { hookRequire, moduleSource, shareTemporaryFolder } from "./stubs.cjs";

// The library's node needs the same loaders and conditions, but not ours.
/** @type {(options: string[]) => string[]} */
function libraryFlags(options) {
    const ours = [process.env.WARRANT_TOOLS, process.env.WARRANT_BRIDGE];
    /** @type {string[][]} */
    const withValues = [];
    for (const word of options) {
        if (word.startsWith("-")) withValues.push([word]);
        else withValues.at(-1)?.push(word);
    }
    return withValues
        .filter(([option]) => !/^--(experimental-)?test/.test(option))
        .filter(words => !ours.some(folder => words.join().includes(`${folder}/`)))
        .flat();
}

// The hooks run in a thread of their own, and ask this one for each module.
/** @param {Session} session */
function hookImport(session) {
    const { port1, port2: port } = new MessageChannel();
    port1.on("message", ({ request, reply }) => {
        try {
            reply.postMessage({ source: moduleSource(session, request) });
        } catch (error) {
            reply.postMessage({ failure: String(/** @type {Error} */ (error)?.stack ?? error) });
        }
    });
    port1.unref();
    register("./node_hooks.mjs", import.meta.url, { data: port, transferList: [port] });
}

if (isMainThread && String(process.ppid) === process.env.WARRANT_NODE_PID) {
    const session = new Session({
        realm: globalThis,
        file: process.argv[1],
        loader: ["node"],
        flags: libraryFlags(process.execArgv),
        catchesStrays: true,
    });
    hookRequire(session);
    hookImport(session);
    shareTemporaryFolder();
    beforeEach((/** @type {any} */ test) => {
        const endTest = session.beginTest(test.name);
        test.after(() => {
            for (const fault of endTest()) throw fault;
        });
    });
    // A test that was cut short may have left a server open.
    const { setTimeout } = globalThis;
    after(() => {
        if (session.faults.length > 0) setTimeout(process.exit, GRACE_MILLISECONDS).unref();
    });
    process.on("exit", () => {
        session.close();
        for (const fault of [...session.openFaults].slice(0, 1)) {
            console.error(fault);
            process.exitCode = 1;
        }
    });
}
