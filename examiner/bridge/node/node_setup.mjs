// Loaded before each test file of `node --test`, after the project's own hooks.
import { after, beforeEach } from "node:test";
import { isMainThread } from "node:worker_threads";
import { hookImport } from "./node_hooks.mjs";
import { GRACE_MILLISECONDS, Session } from "./session.cjs";
import { hookRequire, moduleSource, shareTemporaryFolder } from "./stubs.cjs";

const PRELOADS = /(^|[\s"])(-r|--require|--import)\b/;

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

if (isMainThread && String(process.ppid) === process.env.WARRANT_NODE_PID) {
    const flags = libraryFlags(process.execArgv);
    const session = new Session({
        realm: globalThis,
        file: process.argv[1],
        loader: ["node"],
        flags,
        catchesStrays: true,
    });
    // A hook of the project's has run already, and may have kept `process.env`.
    if (!PRELOADS.test([...flags, process.env.NODE_OPTIONS].join(" "))) session.noticeVariables([], []);
    hookRequire(session);
    hookImport(request => moduleSource(session, request));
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
        for (const fault of [...session.openFaults, ...session.doubts(0)].slice(0, 1)) {
            console.error(fault);
            process.exitCode = 1;
        }
    });
}
