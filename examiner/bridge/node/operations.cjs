// What one side does to its own objects when the other asks. Each operation returns a list of values.
"use strict";
const { types } = require("node:util");

/** @typedef {import("./codec.cjs").Codec} Codec */
/** @typedef {Record<string, (...args: any[]) => any[]>} Operations */

const READS = ["get", "has", "describe", "keys", "is_extensible"];
const FIELDS = /** @type {const} */ (["value", "get", "set", "writable", "enumerable", "configurable"]);

/** Names and values in turn. @type {(property: PropertyDescriptor | undefined) => unknown[]} */
function listDescriptor(property = {}) {
    return FIELDS.filter(field => field in property).flatMap(field => [field, property[field]]);
}

/** @type {(parts: any[]) => PropertyDescriptor} */
function descriptorFrom(parts) {
    const property = Object.create(null);
    for (let i = 0; i < parts.length; i += 2)
        if (FIELDS.includes(parts[i])) property[parts[i]] = parts[i + 1];
    return property;
}

// The object in the chain of prototypes that has the key. The search ends at one that the asker has
// too, and goes on there: `callback.constructor` is thus the asker's own `Function`.
/** @type {(codec: Codec, target: object | null, key: PropertyKey) => object | undefined} */
function findHolder(codec, target, key) {
    for (let holder = target; holder !== null; holder = Object.getPrototypeOf(holder)) {
        if (codec.shadows.has(holder) || codec.standard.genericPrototypes.has(holder)) break;
        if (Object.hasOwn(holder, key)) return holder;
        // A proxy of the library's making may answer for keys that it does not list.
        if (!codec.isTestsSide && types.isProxy(holder) && !(key in Function.prototype)) return holder;
    }
    return undefined;
}

/** @type {(codec: Codec) => Operations} */
function commonOperations(codec) {
    return {
        get: (target, key, receiver) =>
            findHolder(codec, target, key) ? [Reflect.get(target, key, receiver)] : [],
        has: (target, key) => [Boolean(findHolder(codec, target, key)) && key in target],
        set: (target, key, value, receiver) =>
            findHolder(codec, target, key) ? [Reflect.set(target, key, value, receiver)] : [],
        describe: (target, key) => listDescriptor(Reflect.getOwnPropertyDescriptor(target, key)),
        define: (target, key, ...parts) => [Reflect.defineProperty(target, key, descriptorFrom(parts))],
        delete: (target, key) => [Reflect.deleteProperty(target, key)],
        keys: target => Reflect.ownKeys(target),
        is_extensible: target => [Reflect.isExtensible(target)],
        call: (target, receiver, ...args) => [Reflect.apply(target, receiver, args)],
        construct: (target, newTarget, ...args) => [Reflect.construct(target, args, newTarget)],
    };
}

module.exports = { READS, commonOperations, descriptorFrom, findHolder, listDescriptor };
