// The kinds of object that cross as copies. Each can list its items, and be made or refilled from
// such a list. The list may be the other side's, so nothing in it is trusted.
"use strict";
const { types } = require("node:util");
const { BYTES } = require("./buffers.cjs");
const { BOXES, BUFFERS, ERRORS } = require("./standard.cjs");

/**
 * @typedef {object} Kind
 * @property {(value: any) => boolean} is Given that it has this class's prototype.
 * @property {(value: any) => any[]} items
 * @property {(Class: any, items: any[], classNamed: (name: string) => any) => any} [make] Without
 *     it, an empty one is made and then filled, since it may contain itself.
 * @property {(value: any, items: any[]) => void} fill
 */

const WRITABLE = 1;
const ENUMERABLE = 2;
const CONFIGURABLE = 4;
const LONGEST_ARRAY = 1 << 26;
// jest and vitest hand the expected value to an object that has this, and take its word.
const MATCHER_KEY = "asymmetricMatch";
// Assertions call these on a result, and take their word.
const TRUSTED_METHODS = ["then", "indexOf", "includes", "has", "some", "every"];
// An emitter calls what this holds under an event's name. Under "constructor" that may be `Function`.
const LISTENERS_KEY = "_events";

/** Whether an assertion reads it to decide how to compare an object. @param {PropertyKey} key */
function isClaim(key) {
    return key === MATCHER_KEY || key === Symbol.toStringTag || String(key).startsWith("@@__IMMUTABLE");
}

/** @param {any} key */
function isTrustedMethod(key) {
    return TRUSTED_METHODS.includes(key);
}

// Whether only a handle may have this property, since each use of a handle is checked.
/** @type {(key: PropertyKey, value: unknown) => boolean} */
function needsHandle(key, value) {
    if (isTrustedMethod(key)) return typeof value === "function";
    return isClaim(key) || key === LISTENERS_KEY;
}

/** @type {(property: PropertyDescriptor) => number} */
function flagsOf({ writable, enumerable, configurable }) {
    return (writable ? WRITABLE : 0) | (enumerable ? ENUMERABLE : 0) | (configurable ? CONFIGURABLE : 0);
}

/** @type {(value: any) => any} */
function primitive(value) {
    if (Object(value) === value) throw new TypeError("an object is in the place of a primitive");
    return value;
}

// Whether it is extensible, then a key, flags and a value for each property.
/** @type {Kind["items"]} */
function listProperties(object) {
    /** @type {any[]} */
    const items = [Object.isExtensible(object)];
    for (const key of Reflect.ownKeys(object)) {
        const property = /** @type {PropertyDescriptor} */ (
            Object.getOwnPropertyDescriptor(object, key)
        );
        // An error's stack is an accessor from Node 21 on.
        if (property.get) items.push(key, flagsOf(property) | WRITABLE, object[key]);
        else items.push(key, flagsOf(property), property.value);
    }
    return items;
}

/** @type {Kind["fill"]} */
function fillProperties(object, items) {
    // Properties keep their order only if those from the first difference on are added anew.
    const old = Reflect.ownKeys(object);
    const same = old.findIndex((key, i) => key !== items[1 + 3 * i]);
    if (same >= 0) for (const key of old.slice(same)) Reflect.deleteProperty(object, key);
    for (let i = 1; i < items.length; i += 3) {
        const [key, flags, value] = [primitive(items[i]), primitive(items[i + 1]), items[i + 2]];
        if (needsHandle(key, value)) throw new TypeError(`a copy may not have ${String(key)}`);
        if (key === "length" && Array.isArray(object) && primitive(value) > LONGEST_ARRAY)
            throw new RangeError("an array is too long");
        // Unlike an assignment, this calls no setter, such as that of `__proto__`.
        Object.defineProperty(object, key, {
            value,
            writable: Boolean(flags & WRITABLE),
            enumerable: Boolean(flags & ENUMERABLE),
            configurable: Boolean(flags & CONFIGURABLE),
        });
    }
    if (!items[0]) Object.preventExtensions(object);
}

/** @type {(is: Kind["is"]) => Kind} */
const withProperties = is => ({ is, items: listProperties, fill: fillProperties });

/** @type {(value: object) => boolean} */
const isBare = value => Reflect.ownKeys(value).length === 0;

/** @type {Kind} */
const BOX = {
    is: value => types.isBoxedPrimitive(value) && !Object.hasOwn(value, "valueOf"),
    items: value => [value.valueOf()],
    make: (Class, [value]) => Object.setPrototypeOf(Object(Class(primitive(value))), Class.prototype),
    fill() {},
};

/** By the name of the standard class. @type {Map<unknown, Kind>} */
const KINDS = new Map(
    Object.entries(
        /** @type {Record<string, Kind>} */ ({
            Object: withProperties(value => !types.isArgumentsObject(value)),
            Array: withProperties(Array.isArray),
            ...Object.fromEntries(ERRORS.map(name => [name, withProperties(types.isNativeError)])),
            ...Object.fromEntries(BUFFERS.map(name => [name, BYTES])),
            ...Object.fromEntries(BOXES.filter(name => name !== "Symbol").map(name => [name, BOX])),
            Map: {
                is: value => types.isMap(value) && isBare(value),
                items: map => [...Map.prototype.entries.call(map)].flat(),
                fill(map, items) {
                    map.clear();
                    for (let i = 0; i < items.length; i += 2) map.set(items[i], items[i + 1]);
                },
            },
            Set: {
                is: value => types.isSet(value) && isBare(value),
                items: set => [...Set.prototype.values.call(set)],
                fill(set, items) {
                    set.clear();
                    for (const item of items) set.add(item);
                },
            },
            Date: {
                is: types.isDate,
                items: date => [date.getTime()],
                fill: (date, [time]) => date.setTime(primitive(time)),
            },
            RegExp: {
                is: types.isRegExp,
                items: pattern => [pattern.source, pattern.flags, pattern.lastIndex],
                make: (Class, [source, flags]) => new Class(primitive(source), primitive(flags)),
                fill: (pattern, items) => (pattern.lastIndex = primitive(items[2])),
            },
            URL: {
                is: () => true,
                items: url => [url.href],
                make: (Class, [href]) => new Class(primitive(href)),
                fill: (url, [href]) => (url.href = primitive(href)),
            },
            URLSearchParams: {
                is: () => true,
                items: query => [...query].flat(),
                fill(query, items) {
                    for (const key of [...query.keys()]) query.delete(key);
                    for (let i = 0; i < items.length; i += 2)
                        query.append(primitive(items[i]), primitive(items[i + 1]));
                },
            },
        }),
    ),
);

module.exports = { KINDS, LISTENERS_KEY, MATCHER_KEY, isClaim, isTrustedMethod, needsHandle };
