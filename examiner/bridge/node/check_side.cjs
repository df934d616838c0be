// The tests' end of the bridge. It takes every message for hostile.
"use strict";
const { types } = require("node:util");
const { BridgeError, Broken } = require("./channel.cjs");
const { LISTENERS_KEY, MATCHER_KEY, isClaim, isTrustedMethod } = require("./copies.cjs");
const { Guard, ownValue } = require("./guard.cjs");
const { READS } = require("./operations.cjs");
const { callerOf, joinStacks } = require("./origins.cjs");
const { Peer } = require("./peer.cjs");
const { Substitutes } = require("./substitutes.cjs");

// A runner obeys an error that has one of these codes.
const RUNNERS_CODES = ["ERR_TEST_FAILURE", "VITEST_PENDING"];
const ASSERTING_PACKAGES = "@vitest/expect|vitest|chai|check-error|deep-eql|expect|@jest/expect-utils";
const ASSERTING_SCRIPTS = RegExp(`/node_modules/(${ASSERTING_PACKAGES})/|^node:.*(assert|comparisons)`);

/** @type {(value: any) => boolean} */
function isFailedAssertion(value) {
    if (typeof value !== "object" || value === null || types.isProxy(value)) return false;
    const Class = ownValue(Object.getPrototypeOf(value) ?? {}, "constructor");
    if (typeof Class === "function" && /AssertionError$/.test(ownValue(Class, "name"))) return true;
    return (
        types.isNativeError(value) &&
        ["matcherResult", "expected"].some(key => Object.hasOwn(value, key))
    );
}

class CheckSide extends Peer {
    /** Each fails a test, whatever that has asserted or caught. @type {unknown[]} */
    faults = [];
    /** @type {Broken | undefined} */
    broken;
    guard = new Guard(this, reason => this.refuse(new BridgeError(reason)));
    substitutes = new Substitutes(this.standard, reason => this.refuse(new BridgeError(reason)));

    /** @param {any} realm The tests' global object. */
    constructor(realm) {
        super(true, realm);
        this.operations = new Map(Object.entries(this.guard.operations()));
        this.operations.set("print", (stream, text) => {
            // Only text: node --test reads a file's results from the bytes of its output.
            if (typeof text === "string")
                realm.process[stream === "stdout" ? "stdout" : "stderr"].write(text);
            return [];
        });
    }

    /** @type {<T>(fault: T) => T} */
    refuse(fault) {
        if (fault instanceof BridgeError) joinStacks(fault);
        this.faults.push(fault);
        return fault;
    }

    /** @param {Broken} cause */
    lose(cause) {
        this.broken = cause;
        for (const [number, { reject }] of this.unsettled) {
            this.byNumber.get(number).catch(() => {});
            reject(cause);
        }
        this.unsettled.clear();
    }

    /** @type {Peer["exchange"]} */
    exchange(operation, args) {
        if (this.broken) throw this.refuse(this.broken);
        if (!READS.includes(operation)) this.substitutes.forgetNumbers();
        try {
            return super.exchange(operation, args);
        } catch (error) {
            const cause = this.broken ?? (error instanceof Broken ? error : new Broken(String(error)));
            if (!this.broken) this.lose(cause);
            throw this.refuse(cause);
        }
    }

    /** @type {Peer["send"]} */
    send(form, values) {
        if (this.broken) throw this.broken;
        super.send(form, values);
    }

    /** @type {Peer["ask"]} */
    ask(operation, ...args) {
        const values = super.ask(operation, ...args);
        if (operation === "keys" && values.includes(MATCHER_KEY))
            throw this.refuse(new BridgeError("an object claims to be a matcher"));
        return values;
    }

    /** @type {Peer["decode"]} */
    decode(data, depth) {
        if (RUNNERS_CODES.includes(data)) throw new Broken("the library poses as the runner");
        return super.decode(data, depth);
    }

    /** @type {Peer["decodeCopy"]} */
    decodeCopy(data, depth) {
        const copy = super.decodeCopy(data, depth);
        if (types.isNativeError(copy)) {
            joinStacks(copy);
            this.containers.add(copy, "Error"); // so that the test's frames do not go over as a change
        }
        return copy;
    }

    /** @type {Peer["encode"]} */
    encode(value, depth) {
        if (this.numbers.has(value) || !isFailedAssertion(value)) return super.encode(value, depth);
        // It holds the expected value, and the library could swallow it.
        this.refuse(value);
        return super.encode(new BridgeError("an assertion has failed in a callback"), depth);
    }

    /** @type {Peer["encodeHandle"]} */
    encodeHandle(value, depth) {
        // The library would reject a handle of one, and a test that expects that would show nothing.
        if (types.isAnyArrayBuffer(value) || ArrayBuffer.isView(value))
            this.refuse(new BridgeError("a buffer is of no standard class, or out of bounds"));
        return super.encodeHandle(value, depth);
    }

    /** @type {Peer["lookUp"]} */
    lookUp(operation, proxy, key, ...rest) {
        return key === MATCHER_KEY ? [] : super.lookUp(operation, proxy, key, ...rest);
    }

    /** @type {Peer["beforeCall"]} */
    beforeCall(proxy, receiver, args, trap) {
        // An assertion that calls `result.indexOf(expected)` or `calls.some(isExpected)` would take the
        // library's word.
        if (!args.every(value => this.isLibrarys(value)) && ASSERTING_SCRIPTS.test(callerOf(trap)))
            throw this.refuse(new BridgeError("an assertion would let the library compare the values"));
        // In `row.method(row.input)` the row is no argument, and may hold the expected value.
        if (!args.includes(receiver) && this.isRowWith(receiver, proxy))
            this.guard.receivers.add(receiver);
        for (const value of args) this.guard.receivers.delete(/** @type {object} */ (value));
    }

    /** @param {any} value */
    isLibrarys(value) {
        return (this.numbers.get(value) ?? 0) % 2 === 1;
    }

    /** @type {(value: any, method: object) => boolean} */
    isRowWith(value, method) {
        if (typeof value !== "object" || value === null || this.numbers.has(value)) return false;
        const prototype = Object.getPrototypeOf(value);
        if (prototype !== null && !this.standard.genericPrototypes.has(prototype)) return false;
        return Reflect.ownKeys(value).some(key => ownValue(value, key) === method);
    }

    /** @type {Peer["kindOf"]} */
    kindOf(value) {
        if (this.guard.receivers.has(value)) return undefined;
        // A faked clock makes dates of a class of its own.
        if (types.isDate(value) && Object.hasOwn(value, "constructor")) return "Date";
        return super.kindOf(value);
    }

    /** @type {Peer["mayCopyWith"]} */
    mayCopyWith(method) {
        return this.guard.isCallback(method);
    }

    /** @type {Peer["noteInherited"]} */
    noteInherited(prototype) {
        if (typeof prototype !== "function" || !this.handed.has(prototype))
            this.guard.prototypes.add(prototype);
    }

    /** @type {Peer["getProperty"]} */
    getProperty(read, key, receiver, trap) {
        const value = this.substitutes.get(key, receiver, read);
        if (key === LISTENERS_KEY && callerOf(trap) === "node:events")
            throw this.refuse(new BridgeError("a handle poses as an emitter of the tests'"));
        const deceit = this.deceitOf(key, value);
        if (deceit && ASSERTING_SCRIPTS.test(callerOf(trap))) throw this.refuse(new BridgeError(deceit));
        return value;
    }

    // How a handle's property could mislead an assertion, if at all.
    /** @type {(key: PropertyKey, value: any) => string} */
    deceitOf(key, value) {
        // jest and vitest compare what says that it is a Set by its own methods, or by its keys. With
        // no items, it would equal any other.
        const isOwnTag =
            key === Symbol.toStringTag && !(typeof value === "string" && value in globalThis);
        if (value && isClaim(key) && !isOwnTag) return "a handle claims to be of a standard class";
        if (!isTrustedMethod(key) || typeof value !== "function" || key === "then") return "";
        // A call of a test's function does not cross, so `beforeCall` would not see it.
        const isStandardMethod = this.standard.names.get(value)?.includes(".prototype.");
        if (isStandardMethod || this.shadows.has(value)) return "";
        return "a handle has a test's function for its method";
    }
}

module.exports = { CheckSide };
