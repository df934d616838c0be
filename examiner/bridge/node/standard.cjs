// What both sides have of their own, such as `Array.prototype` or `Function`. These cross by name,
// so that neither side ever has a handle of the other's.
"use strict";
const { runInNewContext } = require("node:vm");

const ERRORS = `Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError
    URIError`.split(/\s+/);
const BUFFERS = `ArrayBuffer SharedArrayBuffer Buffer DataView Int8Array Uint8Array Uint8ClampedArray
    Int16Array Uint16Array Int32Array Uint32Array Float16Array Float32Array Float64Array BigInt64Array
    BigUint64Array`.split(/\s+/);
const BOXES = ["Boolean", "Number", "String", "BigInt", "Symbol"];
const FUNCTIONS = ["Function", "AsyncFunction", "GeneratorFunction", "AsyncGeneratorFunction"];
// Their methods work on any object, so each side uses its own, even on a handle.
const GENERIC = ["Object", "Array", ...FUNCTIONS, ...ERRORS];
const OTHERS = `Date RegExp Map Set WeakMap WeakSet WeakRef Promise URL URLSearchParams Proxy Reflect
    JSON Math Atomics Intl WebAssembly eval EventTarget Event console process`.split(/\s+/);
// The only ones that the library can hand back to a test, and only once the test has sent them.
const RETURNABLE = new Set(["Object", "Array", "Date", "RegExp", "Promise", ...BOXES, ...ERRORS]);

/** @type {(realm: any) => Record<string, any>} */
function rootsOf(realm) {
    const names = [...GENERIC, ...BUFFERS, ...BOXES, ...OTHERS];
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

/** @type {(name: string, owner: object) => [string, unknown][]} */
function methodsOf(name, owner) {
    return Object.getOwnPropertyNames(owner).flatMap(key => {
        const value = Object.getOwnPropertyDescriptor(owner, key)?.value;
        return typeof value === "function" ? [[`${name}.${key}`, value]] : [];
    });
}

/** @type {(name: string, root: any) => [string, unknown][]} */
function partsOf(name, root) {
    // Under jest, `process` is a copy that has the methods of every emitter as its own.
    const parts = name === "process" ? [] : methodsOf(name, root);
    if (root.prototype) parts.push([`${name}.prototype`, root.prototype]);
    if (GENERIC.includes(name)) parts.push(...methodsOf(`${name}.prototype`, root.prototype));
    return parts;
}

class Standard {
    /** @type {Map<unknown, string>} */
    names = new Map();
    /** By name, after the realm's prefix. @type {Map<unknown, any>} */
    values = new Map();
    /** Such as "1:", for those of a realm that a test has made. @type {Map<unknown, string>} */
    prefixes = new Map();
    otherRealms = 0;
    /** @type {Set<unknown>} */
    genericPrototypes = new Set();

    /** @param {any} realm The tests' global object. Under jest it is not this file's. */
    constructor(realm) {
        for (const one of new Set([globalThis, realm])) this.addRealm(one, "");
    }

    /** @type {(realm: any, prefix?: string) => void} */
    addRealm(realm, prefix) {
        if (this.names.has(realm)) return;
        prefix ??= `${++this.otherRealms}:`;
        const roots = Object.entries(rootsOf(realm)).filter(([, root]) => root);
        const parts = roots.flatMap(([name, root]) => partsOf(name, root));
        for (const [name, value] of [["globalThis", realm], ...roots, ...parts]) {
            this.values.set(prefix + name, value);
            if (this.names.has(value)) continue;
            this.names.set(value, name);
            this.prefixes.set(value, prefix);
        }
        for (const name of GENERIC)
            this.genericPrototypes.add(this.values.get(`${prefix}${name}.prototype`));
    }

    // For the library's side, which has a realm of its own for each of the tests'.
    /** @param {string} name */
    addRealmOf(name) {
        const prefix = /^\d+:/.exec(name)?.[0];
        if (!prefix || this.values.has(`${prefix}globalThis`)) return;
        this.addRealm(runInNewContext("globalThis"), prefix);
    }

    // What `name` crosses as, in the realm that has this standard value.
    /** @type {(value: unknown, name: string) => string} */
    nameBeside(value, name) {
        return (this.prefixes.get(value) ?? "") + name;
    }

    /** The class whose prototype this is, if it is standard. @param {unknown} prototype */
    classOf(prototype) {
        const name = this.names.get(prototype);
        return name?.endsWith(".prototype") ? name.slice(0, -".prototype".length) : undefined;
    }
}

module.exports = { BOXES, BUFFERS, ERRORS, RETURNABLE, Standard };
