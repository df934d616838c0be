// How a buffer, or a view of one, is copied. Only its own bytes cross, since those around it may be
// the expected ones. But they keep their place in a memory of the same size and sort, so that views
// which overlap on one side do so on the other.
"use strict";
const { types } = require("node:util");
const { Broken } = require("./channel.cjs");

/**
 * @typedef {object} Memory
 * @property {symbol} name The same on both sides.
 * @property {any} buffer
 * @property {unknown[]} shape When it first crossed.
 * @property {Map<object, number[]>} [sent] The parts that have crossed, if it is this side's.
 */

/** By its name, and by its buffer. @type {WeakMap<any, Memory>} */
const memories = new WeakMap();
const { at } = Object.getPrototypeOf(Uint8Array.prototype);
const { structuredClone } = globalThis;

/** @type {(value: any) => any} */
const bufferOf = value => (ArrayBuffer.isView(value) ? value.buffer : value);

/** @type {(use: () => unknown) => boolean} */
function fails(use) {
    try {
        use();
        return false;
    } catch {
        return true;
    }
}

/** @type {(buffer: any) => boolean} */
const isDetached = buffer => buffer.byteLength === 0 && fails(() => new DataView(buffer));

/** Whether it is shared, its size unless it is detached, and how far it can grow. @param {any} buffer */
function shapeOf(buffer) {
    return [
        types.isSharedArrayBuffer(buffer),
        isDetached(buffer) ? null : buffer.byteLength,
        buffer.resizable || buffer.growable ? buffer.maxByteLength : null,
    ];
}

/** @type {(value: any) => Buffer} */
function bytesOf(value) {
    if (isDetached(bufferOf(value))) return Buffer.alloc(0);
    return Buffer.from(bufferOf(value), value.byteOffset, value.byteLength);
}

/** @type {(memory: Memory) => Memory} */
function remember(memory) {
    memories.set(memory.name, memory).set(memory.buffer, memory);
    return memory;
}

// A view whose buffer has shrunk away from under it has no copy that would behave alike.
/** @param {any} value */
function isBuffer(value) {
    if (!ArrayBuffer.isView(value)) return types.isAnyArrayBuffer(value);
    const use = () => (types.isDataView(value) ? value.byteLength : at.call(value, 0));
    return isDetached(value.buffer) || !fails(use);
}

/** Its bytes, where they start, and its memory's name and shape. @param {any} value */
function listBytes(value) {
    const buffer = bufferOf(value);
    const shape = shapeOf(buffer);
    const memory = memories.get(buffer) ?? remember({ name: Symbol(), buffer, shape, sent: new Map() });
    if (shape.some((part, i) => part !== memory.shape[i]))
        throw new Broken("a buffer was resized or detached after it had crossed");
    const bytes = bytesOf(value);
    memory.sent?.set(value, [bytes.byteOffset, bytes.byteOffset + bytes.length]);
    return [bytes.toString("base64"), bytes.byteOffset, memory.name, ...shape];
}

/** @type {(Class: any, buffer: any, start: number, size: number) => any} */
function makeView(Class, buffer, start, size) {
    if (Class === Buffer) return Buffer.from(buffer, start, size);
    if (Class.name.endsWith("ArrayBuffer")) return buffer;
    return new Class(buffer, start, size / (Class.BYTES_PER_ELEMENT ?? 1));
}

/** @type {(Class: any, items: any[], classNamed: (name: string) => any) => any} */
function makeBytes(Class, [text, start, name, isShared, size, limit], classNamed) {
    const isPlain = [start, size ?? 0, limit ?? 0].every(Number.isSafeInteger);
    if (!isPlain || typeof text !== "string" || typeof name !== "symbol")
        throw new TypeError("a buffer has no shape");
    const known = memories.get(name);
    const Memory = classNamed(isShared ? "SharedArrayBuffer" : "ArrayBuffer");
    const options = { maxByteLength: limit ?? undefined };
    // No view can be made of a buffer that is already detached.
    const buffer = known && size !== null ? known.buffer : new Memory(size ?? 0, options);
    const value = makeView(Class, buffer, start, Buffer.byteLength(text, "base64"));
    if (size === null) structuredClone(buffer, { transfer: [buffer] });
    if (buffer !== known?.buffer) remember({ name, buffer, shape: shapeOf(buffer) });
    else if (known?.sent && !isWithin(bytesOf(value), known.sent.values()))
        throw new Broken("a view reaches past the bytes that have crossed");
    return value;
}

/** @type {(bytes: Buffer, parts: Iterable<number[]>) => boolean} */
function isWithin({ byteOffset, length }, parts) {
    return [...parts].some(([start, end]) => start <= byteOffset && byteOffset + length <= end);
}

/** @type {import("./copies.cjs").Kind} */
exports.BYTES = {
    is: isBuffer,
    items: listBytes,
    make: makeBytes,
    fill(value, [text]) {
        if (typeof text !== "string") throw new TypeError("a buffer's bytes are no text");
        bytesOf(value).write(text, "base64");
    },
};
