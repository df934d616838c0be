// Tells of each program that the tests' process starts.
"use strict";
const processes = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");

/** @type {((command: string) => void) | undefined} */
let listener;

const isText = (/** @type {unknown} */ value) => typeof value === "string";

/** @type {(owner: any, name: string, wordsOf: (...args: any[]) => unknown[]) => void} */
function watch(owner, name, wordsOf) {
    owner[name] = new Proxy(owner[name], {
        apply(start, receiver, args) {
            listener?.(wordsOf(...args).join(" "));
            return Reflect.apply(start, receiver, args);
        },
    });
}

// It takes the last listener's place, since jest runs many files in one process.
/** @param {(command: string) => void} next */
exports.watchPrograms = function (next) {
    if (!listener) {
        watch(processes.ChildProcess.prototype, "spawn", options => options.args);
        for (const name of ["execSync", "execFileSync", "spawnSync"])
            watch(processes, name, (program, args) => [program, args].flat().filter(isText));
        syncBuiltinESMExports();
    }
    listener = next;
};
