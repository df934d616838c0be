// What the tests get in the place of a handle's `then` and of its conversion to a number. Through its
// own, the library could pass an assertion without knowing the answer.
"use strict";

class Substitutes {
    /** What each handle was last converted to. @type {Map<unknown, unknown>} */
    numbers = new Map();
    isConverting = false;
    // It has just been found to have no `Symbol.toPrimitive`, so the language goes on to `valueOf`.
    /** @type {unknown} */
    unconverted;

    /** @param {import("./standard.cjs").Standard} standard @param {(reason: string) => Error} refuse */
    constructor(standard, refuse) {
        this.standard = standard;
        this.refuse = refuse;
    }

    /** @type {(key: PropertyKey, receiver: any, read: () => any) => unknown} */
    get(key, receiver, read) {
        const isConversion = key === "valueOf" && receiver === this.unconverted;
        const value = read();
        const isMethod = typeof value === "function";
        this.unconverted = key === Symbol.toPrimitive && !isMethod ? receiver : undefined;
        if (isConversion) return () => this.toNumber(receiver, () => convertPlainly(receiver, value));
        if (isMethod && key === Symbol.toPrimitive) return this.makeToPrimitive(value);
        if (isMethod && key === "then") return this.makeThen(value);
        return value;
    }

    // The library's own could leave out the callback that asserts, and return a fulfilled promise.
    /** @param {Function} then */
    makeThen(then) {
        /** @type {PromiseConstructor} */
        const Class = this.standard.values.get("Promise");
        /** @this {unknown} @param {any[]} args */
        return function (...args) {
            // As in `parser.then(otherParser)`, which is no promise.
            if (!args.some(value => typeof value === "function")) return Reflect.apply(then, this, args);
            return new Class((...settlers) => Reflect.apply(then, this, settlers)).then(...args);
        };
    }

    /** @param {Function} toPrimitive */
    makeToPrimitive(toPrimitive) {
        const toNumber = this.toNumber.bind(this);
        /** @this {unknown} @param {string} hint */
        return function (hint) {
            const convert = () => Reflect.apply(toPrimitive, this, [hint]);
            return hint === "number" ? toNumber(this, convert) : convert();
        };
    }

    // A number that changes by itself passes any `low < result && result < high`.
    /** @type {(handle: unknown, convert: () => unknown) => unknown} */
    toNumber(handle, convert) {
        const { isConverting } = this;
        let number;
        this.isConverting = true;
        try {
            number = convert();
        } finally {
            this.isConverting = isConverting;
        }
        if (Object(number) === number)
            throw new (this.standard.values.get("TypeError"))("Cannot convert object to primitive value");
        if (this.numbers.has(handle) && !Object.is(this.numbers.get(handle), number))
            throw this.refuse("an object is another number each time it is compared");
        this.numbers.set(handle, number);
        return number;
    }

    /** When the test does something that may change the library's objects. */
    forgetNumbers() {
        if (!this.isConverting) this.numbers.clear();
    }
}

// As the language does for an object without `Symbol.toPrimitive`.
/** @type {(object: any, valueOf: unknown) => unknown} */
function convertPlainly(object, valueOf) {
    const value = typeof valueOf === "function" ? Reflect.apply(valueOf, object, []) : object;
    return Object(value) === value ? object.toString() : value;
}

module.exports = { Substitutes };
