// What the library may do with the objects that a test has handed to it.
//
// Those that the tests' own code has made are open. Those of the runner, of a dependency or of Node
// lead to files, modules and the report, so the library gets little more of them than their calls.
"use strict";
const { types } = require("node:util");
const { LISTENERS_KEY, isClaim, isTrustedMethod } = require("./copies.cjs");
const { commonOperations, findHolder } = require("./operations.cjs");
const { scriptOf } = require("./origins.cjs");
const { isTestsFile } = require("./specifiers.cjs");

/** @typedef {import("./operations.cjs").Operations} Operations */

// Node's classes whose public members reach nothing but the object and what a test has put into it.
const HARMLESS_INTERNALS =
    "streams|webstreams|abort_controller|event_target|encoding|blob|per_context/dom|deps/undici";
const HARMLESS_SCRIPTS = RegExp(`^node:(events|internal/(${HARMLESS_INTERNALS}))`);
const TIMER_METHODS = ["ref", "unref", "hasRef", "refresh", Symbol.toPrimitive];
const FUNCTION_KEYS = ["name", "length", "prototype"];

/** @type {(object: object, key: PropertyKey) => any} */
const ownValue = (object, key) => Object.getOwnPropertyDescriptor(object, key)?.value;

/** @type {(method: Function) => boolean} */
const isMock = method =>
    types.isProxy(method) || ownValue(method, "_isMockFunction") || ownValue(method, "isSinonProxy");

/** @type {(key: string | symbol) => boolean} */
function isPublic(key) {
    // A stream's `wrap` would copy the methods of any other object.
    if (typeof key === "string") return !key.startsWith("_") && key !== "wrap";
    return Reflect.get(Symbol, String(key.description).replace("Symbol.", "")) === key;
}

/** Whether the library may write it on no object at all. @type {(key: string | symbol) => boolean} */
function isReserved(key) {
    return isClaim(key) || isTrustedMethod(key) || key === LISTENERS_KEY || key === "constructor";
}

class Guard {
    /** @type {WeakSet<object>} */
    prototypes = new WeakSet();
    /** Classes that no test has handed over, only an object of theirs. @type {WeakSet<object>} */
    foundClasses = new WeakSet();
    // Handed only as the `this` of the library's function that they hold.
    /** @type {WeakSet<object>} */
    receivers = new WeakSet();
    /** The keys that the library has added. @type {WeakMap<object, Set<unknown>>} */
    added = new WeakMap();

    /** @param {import("./codec.cjs").Codec} codec @param {(reason: string) => Error} refuse */
    constructor(codec, refuse) {
        this.codec = codec;
        this.refuse = refuse;
    }

    /** @type {(method: unknown) => boolean} */
    isTestsFunction(method) {
        return typeof method === "function" && isTestsFile(scriptOf(method));
    }

    // Whether a plain object with this function is data, not a module or a part of the runner.
    /** @param {Function} method */
    isCallback(method) {
        if (this.codec.shadows.has(method) || this.codec.standard.names.has(method) || isMock(method))
            return true;
        return scriptOf(method) === "" || this.isTestsFunction(method);
    }

    /** @type {(object: any) => boolean} */
    isOpen(object) {
        if (typeof object === "function") return this.isTestsFunction(object);
        if (this.codec.standard.names.has(object) || types.isModuleNamespaceObject(object)) return false;
        const ownClass = ownValue(object, "constructor");
        if (typeof ownClass === "function" && ownValue(ownClass, "prototype") === object)
            return this.isTestsFunction(ownClass);
        const prototype = Object.getPrototypeOf(object);
        if (prototype !== null && this.codec.standard.classOf(prototype) !== "Object")
            return this.codec.shadows.has(prototype) || this.isOpen(prototype);
        return Reflect.ownKeys(object).every(key => {
            const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) ?? {};
            return [value, get, set].every(part => typeof part !== "function" || this.isCallback(part));
        });
    }

    // Whether it is the prototype of an iterator, a stream or the like.
    /** @type {(holder: object) => boolean} */
    isHarmless(holder) {
        if (this.codec.standard.classOf(holder)) return true;
        // With a `next` of the library's, any module would pass for an iterator.
        if (this.added.has(holder)) return false;
        const method = ownValue(holder, "constructor");
        if (typeof method === "function") return HARMLESS_SCRIPTS.test(scriptOf(method));
        const step =
            ownValue(holder, "next") ??
            ownValue(holder, Symbol.iterator) ??
            ownValue(holder, Symbol.asyncIterator);
        return typeof step === "function" && scriptOf(step) === "";
    }

    /** @type {(holder: object, key: string | symbol) => boolean} */
    mayRead(holder, key) {
        const property = Object.getOwnPropertyDescriptor(holder, key) ?? {};
        if (this.codec.shadows.has(property.value) || this.added.get(holder)?.has(key)) return true;
        if (this.receivers.has(holder)) return false;
        if (typeof holder === "function") {
            if (key === "caller" || key === "arguments") return false;
            return FUNCTION_KEYS.includes(/** @type {string} */ (key)) || this.isOpen(holder);
        }
        if (key === "constructor" || TIMER_METHODS.includes(key) || this.isOpen(holder)) return true;
        const isPrimitive = "value" in property && Object(property.value) !== property.value;
        return isPublic(key) && (isPrimitive || this.isHarmless(holder));
    }

    /** @type {(target: any, key: string | symbol) => boolean} */
    mayWrite(target, key) {
        if (isReserved(key) || this.receivers.has(target)) return false;
        if (!this.codec.handed.has(target))
            return this.codec.shadows.has(target) || this.codec.containers.known.has(target);
        if (typeof target !== "function" && this.prototypes.has(target)) return false;
        if (Object.hasOwn(target, "constructor")) return false;
        if (this.added.get(target)?.has(key) || (typeof target !== "function" && this.isOpen(target)))
            return true;
        if (typeof target === "function" && (key === "name" || key === "length"))
            return this.isCallback(target);
        if (key in target) return false;
        this.added.set(target, (this.added.get(target) ?? new Set()).add(key));
        return true;
    }

    /** @type {(target: Function) => boolean} */
    mayCall(target) {
        // With `require` the library could load any module on this side.
        if (Object.hasOwn(target, "resolve") && Object.hasOwn(target, "cache")) return false;
        const isFound = this.foundClasses.has(target) || this.prototypes.has(target);
        return !isFound || this.isTestsFunction(target);
    }

    /** @type {(isAllowed: boolean, what: string | symbol) => void} */
    insist(isAllowed, what) {
        if (!isAllowed) throw this.refuse(`the library may not use ${String(what)} of a test's object`);
    }

    // Returns the property, if this side has it.
    /** @type {(holder: object | undefined, key: string | symbol) => PropertyDescriptor | undefined} */
    checkRead(holder, key) {
        const property = holder && Object.getOwnPropertyDescriptor(holder, key);
        if (!property) return undefined;
        this.insist(this.mayRead(holder, key), key);
        const isNewClass = key === "constructor" && typeof property.value === "function";
        if (isNewClass && !this.codec.handed.has(property.value)) this.foundClasses.add(property.value);
        return property;
    }

    // By operation: each throws unless it is allowed.
    /** @returns {Record<string, (...args: any[]) => unknown>} */
    checks() {
        const { codec } = this;
        return {
            get: (target, key) => this.checkRead(findHolder(codec, target, key), key),
            describe: (target, key) => this.checkRead(target, key),
            set: (target, key, _, receiver) => {
                const holder = findHolder(codec, target, key);
                const property = this.checkRead(holder, key);
                if (property && holder)
                    this.insist(property.set ? this.isOpen(holder) : this.mayWrite(receiver, key), key);
            },
            define: (target, key) => this.insist(this.mayWrite(target, key), key),
            delete: (target, key) => this.insist(this.mayWrite(target, key), key),
            call: target => this.insist(this.mayCall(target), "the class"),
            construct: target => this.insist(this.mayCall(target), "the class"),
        };
    }

    // The common operations, on what a test has handed over and nothing else.
    /** @returns {Operations} */
    operations() {
        const checks = this.checks();
        /** @type {Operations} */
        const operations = {
            ...commonOperations(this.codec),
            keys: target => Reflect.ownKeys(target).filter(key => this.mayRead(target, key)),
        };
        for (const [name, operation] of Object.entries(operations))
            operations[name] = (target, ...rest) => {
                const takesKey = !["call", "construct", "keys", "is_extensible"].includes(name);
                this.insist(this.codec.handed.has(target), "a handle");
                // Any other key would be turned into text twice, and could differ the second time.
                this.insist(
                    !takesKey || typeof rest[0] === "string" || typeof rest[0] === "symbol",
                    "such a key",
                );
                checks[name]?.(target, ...rest);
                return operation(target, ...rest);
            };
        return operations;
    }
}

module.exports = { Guard, ownValue };
