// Tests that use `vm` only to get a class or an object of another realm. The text that they run must
// be harmless whoever has written it, and the realm's standard values must cross by name as the
// tests' own do: a handle of its `Function` would run the library's code here.
"use strict";
const { syncBuiltinESMExports } = require("node:module");
const vm = require("node:vm");
const { BOXES, BUFFERS, ERRORS } = require("./standard.cjs");

const CLASS = `(${["Object|Array|Date|RegExp|Map|Set", ...BOXES, ...BUFFERS, ...ERRORS].join("|")})`;
const SIZES = "[\\d, ]*(\\{ ?maxByteLength: ?\\d+ ?\\})?";
const CONSTRUCTION = `new ${CLASS}\\((new ${CLASS}\\(${SIZES}\\))?${SIZES}\\)`;
const HARMLESS_TEXT = RegExp(`^(${CLASS}|${CONSTRUCTION}|\\[\\]|\\(\\{\\}\\))$`);

const { createContext, runInContext } = vm;
/** @type {((args: any[]) => void) | undefined} */
let listener;

/** @type {<T extends Function>(run: T) => T} */
function watched(run) {
    return new Proxy(run, {
        apply(_, receiver, args) {
            listener?.(args);
            return Reflect.apply(run, receiver, args);
        },
    });
}

// It takes the last listener's place, since jest runs many files in one process.
/** @param {(args: any[]) => void} next It may change the arguments of the call. */
exports.watchRealms = function (next) {
    if (!listener) {
        vm.runInContext = watched(vm.runInContext);
        vm.runInNewContext = watched(vm.runInNewContext);
        syncBuiltinESMExports();
    }
    listener = next;
};

// Whether a call may go ahead. Options could bring compiled code, and the context's properties other
// meanings for the names.
/** @type {(codec: import("./codec.cjs").Codec, args: any[]) => boolean} */
exports.admitRealm = function (codec, args) {
    const [text, context = {}, options] = args;
    if (typeof text !== "string" || !HARMLESS_TEXT.test(text) || options !== undefined) return false;
    if (codec.kindOf(context) !== "Object" || Reflect.ownKeys(context).length > 0) return false;
    args[1] = createContext(context);
    codec.standard.addRealm(runInContext("globalThis", context));
    return true;
};
