// Values to JSON and back. Each object has one number on both sides, and so keeps its identity.
"use strict";
const { types } = require("node:util");
const { Broken } = require("./channel.cjs");
const { Containers } = require("./containers.cjs");
const { KINDS, needsHandle } = require("./copies.cjs");
const { ERRORS, RETURNABLE, Standard } = require("./standard.cjs");

const DEEPEST = 100;
const MOST_HANDLES = 1 << 20;
const { then } = Promise.prototype;
const WELL_KNOWN = new Map(
    Object.getOwnPropertyNames(Symbol)
        .map(name => /** @type {[unknown, any]} */ ([name, Reflect.get(Symbol, name)]))
        .filter(([, value]) => typeof value === "symbol"),
);
const WELL_KNOWN_NAMES = new Map([...WELL_KNOWN].map(([name, symbol]) => [symbol, name]));
/** @type {Map<unknown, (text: string) => unknown>} */
const PLAIN = new Map(
    Object.entries({
        undefined: () => undefined,
        number: Number,
        bigint: BigInt,
        registered: Symbol.for,
        symbol: (/** @type {string} */ name) => WELL_KNOWN.get(name),
    }),
);

/** Undefined for what has an identity. @type {(value: any) => unknown} */
function encodePrimitive(value) {
    switch (typeof value) {
        case "string":
        case "boolean":
            return value;
        case "number":
            if (Object.is(value, -0)) return ["plain", "number", "-0"];
            return Number.isFinite(value) ? value : ["plain", "number", String(value)];
        case "undefined":
        case "bigint":
            return ["plain", typeof value, String(value ?? "")];
        case "symbol":
            if (WELL_KNOWN_NAMES.has(value)) return ["plain", "symbol", WELL_KNOWN_NAMES.get(value)];
            return Symbol.keyFor(value) === undefined
                ? undefined
                : ["plain", "registered", value.description];
        default:
            return value === null ? null : undefined;
    }
}

/** @type {(isSound: unknown, what: string) => void} */
function demand(isSound, what) {
    if (!isSound) throw new TypeError(what);
}

class Codec {
    /** @type {Map<unknown, any>} */
    byNumber = new Map();
    /** @type {Map<unknown, number>} */
    numbers = new Map();
    /** This side's objects that have crossed as handles. @type {Set<unknown>} */
    handed = new Set();
    /** The other side's, each with the object behind its proxy. @type {WeakMap<object, object>} */
    shadows = new WeakMap();
    /** The other side's promises. @type {Map<unknown, {resolve: Function, reject: Function}>} */
    unsettled = new Map();
    /** The standard values that the tests have sent and may get back. @type {Set<unknown>} */
    returnable = new Set();
    containers = new Containers();

    /** @param {boolean} isTestsSide @param {any} realm */
    constructor(isTestsSide, realm) {
        this.isTestsSide = isTestsSide;
        this.standard = new Standard(realm);
        this.nextNumber = isTestsSide ? 0 : 1;
    }

    forgetAll() {
        for (const table of [this.byNumber, this.numbers, this.handed, this.unsettled, this.returnable])
            table.clear();
        this.containers = new Containers();
    }

    /** @type {<T>(number: number, value: T) => T} */
    keep(number, value) {
        if (this.byNumber.size >= MOST_HANDLES) throw new Broken("there are too many handles");
        this.byNumber.set(number, value);
        this.numbers.set(value, number);
        return value;
    }

    /** @param {unknown} value */
    giveNumber(value) {
        this.keep((this.nextNumber += 2), value);
        return this.nextNumber;
    }

    /** @type {(value: any, depth?: number) => unknown} */
    encode(value, depth = 0) {
        const plain = encodePrimitive(value);
        if (plain !== undefined) return plain;
        if (depth > DEEPEST) throw new Broken(`a value is nested more than ${DEEPEST} deep`);
        if (this.numbers.has(value)) {
            this.containers.watch(value);
            return ["kept", this.numbers.get(value)];
        }
        if (typeof value === "symbol")
            return ["symbol", this.giveNumber(value), value.description ?? null];
        if (this.shadows.has(value))
            throw new Broken("an object belongs to a library's process that has ended");
        const name = this.standard.names.get(value);
        const fullName = name && this.standard.nameBeside(value, name);
        if (name && (this.isTestsSide || this.returnable.has(fullName))) {
            if (RETURNABLE.has(name)) this.returnable.add(fullName);
            return ["standard", fullName];
        }
        const kind = this.kindOf(value);
        if (kind === "Promise") return this.encodePromise(value);
        return kind ? this.encodeCopy(value, kind, depth + 1) : this.encodeHandle(value, depth + 1);
    }

    /** The class of its copy, if it crosses as one. @type {(value: any) => string | undefined} */
    kindOf(value) {
        if (types.isProxy(value) || typeof value === "function" || this.standard.names.has(value))
            return undefined;
        const prototype = Object.getPrototypeOf(value);
        const name = prototype === null ? "Object" : this.standard.classOf(prototype);
        if (Array.isArray(value)) return "Array";
        if (types.isNativeError(value)) return "Error";
        if (types.isPromise(value))
            return name === "Promise" && Object.keys(value).length === 0 ? name : undefined;
        if (name === "Object" && !this.isData(value)) return undefined;
        return KINDS.get(name)?.is(value) ? name : undefined;
    }

    /** @type {(object: object) => boolean} */
    isData(object) {
        return Reflect.ownKeys(object).every(key => {
            const property = /** @type {PropertyDescriptor} */ (
                Object.getOwnPropertyDescriptor(object, key)
            );
            if (needsHandle(key, property.value)) return false;
            if (typeof property.value !== "function") return "value" in property;
            return key !== "constructor" && this.mayCopyWith(property.value);
        });
    }

    /** @type {(value: object, kind: string, depth: number) => unknown} */
    encodeCopy(value, kind, depth) {
        const prototype = this.encodePrototype(value, depth);
        const number = this.giveNumber(value);
        const items = this.containers.add(value, kind).map(item => this.encode(item, depth));
        return ["container", number, kind, prototype, items];
    }

    /** @type {(value: object, depth?: number) => unknown} */
    encodeHandle(value, depth = 0) {
        if (this.numbers.has(value)) return this.encode(value, depth);
        if (depth > DEEPEST) throw new Broken(`a value is nested more than ${DEEPEST} deep`);
        const prototype = this.encodePrototype(value, depth + 1);
        const form = typeof value === "function" ? "function" : "object";
        this.handed.add(value);
        return [form, this.giveNumber(value), prototype];
    }

    /** @type {(value: object, depth: number) => unknown} */
    encodePrototype(value, depth) {
        const prototype = Object.getPrototypeOf(value);
        if (prototype === null) return null;
        const name = this.standard.names.get(prototype);
        /** @type {(ownName: string) => unknown} */
        const standard = ownName => ["standard", this.standard.nameBeside(prototype, ownName)];
        // A class that extends a standard one has that class for its prototype.
        if (name && typeof prototype === "function") return standard("Function.prototype");
        if (name) return standard(this.standard.classOf(prototype) ? name : "Object.prototype");
        this.noteInherited(prototype);
        return this.shadows.has(prototype)
            ? this.encode(prototype)
            : this.encodeHandle(prototype, depth);
    }

    /** @param {Promise<unknown>} promise */
    encodePromise(promise) {
        const number = this.giveNumber(promise);
        /** @type {(event: string) => (value: unknown) => void} */
        const tell = event => value => {
            if (this.numbers.get(promise) === number) this.addEvent(event, number, value);
        };
        then.call(promise, tell("resolve"), tell("reject"));
        return ["promise", number];
    }

    /** @type {(data: any, depth?: number) => any} */
    decode(data, depth = 0) {
        if (typeof data !== "object" || data === null) return data;
        demand(
            Array.isArray(data) && depth <= DEEPEST + 1,
            "a value has no form, or is nested too deeply",
        );
        const [form, first, second] = data;
        if (form === "plain") {
            const read = PLAIN.get(first);
            demand(read && typeof second === "string", "a plain value is of no known kind");
            return read?.(second);
        }
        if (form === "standard") return this.decodeStandard(first);
        if (form === "kept") {
            demand(this.byNumber.has(first), "a handle is unknown");
            this.containers.watch(this.byNumber.get(first));
            return this.byNumber.get(first);
        }
        if (form === "symbol")
            return this.adopt(first, Symbol(second === null ? undefined : `${second}`));
        if (form === "promise") return this.adopt(first, this.makePromise(first));
        if (form === "container") return this.decodeCopy(data, depth + 1);
        demand(form === "object" || form === "function", "a value is of no known form");
        return this.adopt(first, this.makeProxy(form, this.decodePrototype(second, depth + 1)));
    }

    /** @type {<T>(number: any, value: T) => T} */
    adopt(number, value) {
        const isTheirs = Number.isSafeInteger(number) && number % 2 === (this.isTestsSide ? 1 : 0);
        demand(isTheirs && !this.byNumber.has(number), "a number is taken");
        return this.keep(number, value);
    }

    /** @param {string} name */
    decodeStandard(name) {
        demand(!this.isTestsSide || this.returnable.has(name), "no test has sent this standard value");
        const value = this.findStandard(name);
        if (RETURNABLE.has(this.standard.names.get(value) ?? "")) this.returnable.add(name);
        return value;
    }

    /** @param {string} name */
    findStandard(name) {
        if (!this.isTestsSide) this.standard.addRealmOf(name);
        demand(this.standard.values.has(name), "a standard value is unknown");
        return this.standard.values.get(name);
    }

    /** @type {(data: any, depth: number) => object | null} */
    decodePrototype(data, depth) {
        if (data === null) return null;
        if (data[0] === "standard") {
            const prototype = this.findStandard(data[1]);
            demand(this.standard.classOf(prototype), "a prototype is unknown");
            return prototype;
        }
        const prototype = this.decode(data, depth);
        demand(Object(prototype) === prototype, "a prototype is no object");
        return prototype;
    }

    /** @type {(data: any[], depth: number) => object} */
    decodeCopy([, number, name, encodedPrototype, encodedItems], depth) {
        const kind = KINDS.get(name);
        if (!kind) throw new TypeError("a container is of no known kind");
        const prototype = this.decodePrototype(encodedPrototype, depth);
        /** @type {(ownName: string) => any} */
        const classNamed = ownName => this.findStandard(this.standard.nameBeside(prototype, ownName));
        const Class = classNamed(name);
        const decodeItems = () =>
            encodedItems.map((/** @type {any} */ item) => this.decode(item, depth));
        const early = kind.make ? decodeItems() : undefined;
        const copy = this.adopt(number, kind.make ? kind.make(Class, early, classNamed) : new Class());
        if (name === "Error") delete copy.stack;
        if (prototype !== Class.prototype) {
            demand(this.mayInherit(name, prototype), "a copy claims to be of another class");
            Object.setPrototypeOf(copy, prototype);
        }
        kind.fill(copy, early ?? decodeItems());
        this.containers.add(copy, name);
        return copy;
    }

    // A Set with methods of its own could agree with any other.
    /** @type {(kind: string, prototype: any) => boolean} */
    mayInherit(kind, prototype) {
        if (kind !== "Array" && kind !== "Error") return kind === "Object" && prototype === null;
        const name = this.standard.classOf(prototype);
        if (name) return kind === "Error" && ERRORS.includes(name);
        return this.shadows.has(prototype) || this.handed.has(prototype);
    }

    /** @param {number} number */
    makePromise(number) {
        /** @type {PromiseConstructor} */
        const Class = this.standard.values.get("Promise");
        return new Class((resolve, reject) => this.unsettled.set(number, { resolve, reject }));
    }

    // What follows is up to each side.

    // Whether a plain object that holds this function is still copied.
    /** @type {(method: Function) => boolean} */
    mayCopyWith() {
        return false;
    }

    /** @type {(prototype: object) => void} */
    noteInherited() {}

    /** @type {(...event: unknown[]) => void} */
    addEvent() {}

    /** @type {(form: string, prototype: object | null) => object} */
    makeProxy() {
        return {};
    }
}

module.exports = { Codec, demand };
