// What both sides have of their own, such as `Array.prototype` or `Function`. These cross by name,
// so that neither side ever has a handle of the other's.
"use strict";

const ERRORS = `Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError
    URIError`.split(/\s+/);
const VIEWS = `Buffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array
    Uint32Array Float32Array Float64Array BigInt64Array BigUint64Array`.split(/\s+/);
const BOXES = ["Boolean", "Number", "String", "BigInt", "Symbol"];
const FUNCTIONS = ["Function", "AsyncFunction", "GeneratorFunction", "AsyncGeneratorFunction"];
// Their methods work on any object, so each side uses its own, even on a handle.
const GENERIC = ["Object", "Array", ...FUNCTIONS, ...ERRORS];
const OTHERS = `Date RegExp Map Set WeakMap WeakSet WeakRef Promise ArrayBuffer URL URLSearchParams Proxy
    Reflect JSON Math Atomics Intl WebAssembly eval EventTarget Event console process`.split(/\s+/);
// The only ones that the library can hand back to a test, and only once the test has sent them.
const RETURNABLE = new Set(["Object", "Array", "Date", "RegExp", "Promise", ...BOXES, ...ERRORS]);

/** @type {(realm: any) => Record<string, any>} */
function rootsOf(realm) {
    const names = [...GENERIC, ...VIEWS, ...BOXES, ...OTHERS];
    const samples = realm.Function("return [async () => {}, function* () {}, async function* () {}]")();
    const { Stream, Readable, Writable, Duplex, Transform } = require("node:stream");
    return {
        ...Object.fromEntries(names.map(name => [name, realm[name]])),
        ...Object.fromEntries(FUNCTIONS.slice(1).map((name, i) => [name, samples[i].constructor])),
        ...{ Stream, Readable, Writable, Duplex, Transform },
        TypedArray: Object.getPrototypeOf(realm.Int8Array),
        EventEmitter: require("node:events"),
        inspect: require("node:util").inspect,
    };
}

class Standard {
    /** @type {Map<unknown, string>} */
    names = new Map();
    /** @type {Map<unknown, any>} */
    values = new Map();
    /** @type {Set<unknown>} */
    genericPrototypes = new Set();

    /** @param {any} realm The tests' global object. Under jest it is not this file's. */
    constructor(realm) {
        for (const one of new Set([globalThis, realm])) {
            this.add("globalThis", one);
            const roots = Object.entries(rootsOf(one)).filter(([, root]) => root);
            for (const [name, root] of roots) this.add(name, root);
            for (const [name, root] of roots) this.addParts(name, root);
        }
    }

    /** @type {(name: string, value: unknown) => void} */
    add(name, value) {
        if (!this.names.has(value)) this.names.set(value, name);
        this.values.set(name, value);
    }

    /** @type {(name: string, root: any) => void} */
    addParts(name, root) {
        // Under jest, `process` is a copy that has the methods of every emitter as its own.
        if (name !== "process") this.addMethods(name, root);
        if (!root.prototype) return;
        this.add(`${name}.prototype`, root.prototype);
        if (!GENERIC.includes(name)) return;
        this.genericPrototypes.add(root.prototype);
        this.addMethods(`${name}.prototype`, root.prototype);
    }

    /** @type {(name: string, owner: object) => void} */
    addMethods(name, owner) {
        for (const key of Object.getOwnPropertyNames(owner)) {
            const value = Object.getOwnPropertyDescriptor(owner, key)?.value;
            if (typeof value === "function") this.add(`${name}.${key}`, value);
        }
    }

    /** The class whose prototype this is, if it is standard. @param {unknown} prototype */
    classOf(prototype) {
        const name = this.names.get(prototype);
        return name?.endsWith(".prototype") ? name.slice(0, -".prototype".length) : undefined;
    }
}

module.exports = { BOXES, ERRORS, RETURNABLE, Standard, VIEWS };
