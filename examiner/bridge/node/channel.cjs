// Messages over two pipes: four bytes of length, then JSON. Both ends block, so that a call which
// is synchronous stays so.
"use strict";
// By name, so that a test which patches `fs` or `JSON` does not reach these.
const { readSync, writeSync } = require("node:fs");
const { parse, stringify } = JSON;

const LARGEST_MESSAGE = 64 << 20;
const LENGTH_BYTES = 4;
const ROOM = 64 << 10; // what a pipe holds
const MOST_BYTES_A_CHARACTER = 3;

/** The test does something that cannot cross, or the other side has misbehaved. */
class BridgeError extends Error {
    /** @param {string} reason */
    constructor(reason) {
        super(`the bridge: ${reason}`);
    }
}

/** The other side can no longer be used. */
class Broken extends BridgeError {}

/** @type {(size: number) => void} */
function checkSize(size) {
    if (size > LARGEST_MESSAGE)
        throw new Broken(`a message is larger than ${LARGEST_MESSAGE >> 20} MiB`);
}

class Channel {
    outbox = Buffer.allocUnsafeSlow(ROOM);
    // One read mostly brings a length and its message. The first `held` bytes are yet to be used.
    inbox = Buffer.allocUnsafeSlow(ROOM);
    held = 0;

    /** @param {number} incoming @param {number} outgoing */
    constructor(incoming, outgoing) {
        this.incoming = incoming;
        this.outgoing = outgoing;
    }

    ending() {
        return new Broken("the library's process has ended");
    }

    // Moves the bytes from `done` on, to `least` or further, and returns how far it has come.
    /** @type {(move: Function, fd: number, bytes: Buffer, done: number, least: number) => number} */
    moveUntil(move, fd, bytes, done, least) {
        while (done < least) {
            const end = move === readSync ? bytes.length : least;
            let moved = 0;
            try {
                moved = move(fd, bytes, done, end - done, null);
            } catch (error) {
                if (/** @type {NodeJS.ErrnoException} */ (error).code === "EINTR") continue;
            }
            if (moved === 0) throw this.ending();
            done += moved;
        }
        return done;
    }

    /** @param {unknown[]} message */
    send(message) {
        const text = stringify(message);
        const fits = LENGTH_BYTES + MOST_BYTES_A_CHARACTER * text.length <= ROOM;
        const bytes = fits ? this.outbox : Buffer.allocUnsafe(LENGTH_BYTES + Buffer.byteLength(text));
        const size = bytes.write(text, LENGTH_BYTES);
        checkSize(size);
        bytes.writeUInt32BE(size);
        this.moveUntil(writeSync, this.outgoing, bytes, 0, LENGTH_BYTES + size);
    }

    /** @returns {any} */
    receive() {
        const { inbox, incoming } = this;
        const first = this.moveUntil(readSync, incoming, inbox, this.held, LENGTH_BYTES);
        const size = inbox.readUInt32BE();
        checkSize(size);
        const end = LENGTH_BYTES + size;
        const bytes = end <= ROOM ? inbox : Buffer.concat([inbox.subarray(0, first)], end);
        const last = this.moveUntil(readSync, incoming, bytes, first, end);
        const text = bytes.toString("utf8", LENGTH_BYTES, end);
        this.held = last - end;
        if (this.held > 0) inbox.copyWithin(0, end, last);
        return parse(text);
    }
}

module.exports = { BridgeError, Broken, Channel };
