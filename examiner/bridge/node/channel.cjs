// Messages over two pipes: four bytes of length, then JSON. Both ends block, so that a call which
// is synchronous stays so.
"use strict";
// By name, so that a test which patches `fs` or `JSON` does not reach these.
const { readSync, writeSync } = require("node:fs");
const { parse, stringify } = JSON;

const LARGEST_MESSAGE = 64 << 20;
const LENGTH_BYTES = 4;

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
    /** @param {number} incoming @param {number} outgoing */
    constructor(incoming, outgoing) {
        this.incoming = incoming;
        this.outgoing = outgoing;
    }

    ending() {
        return new Broken("the library's process has ended");
    }

    /** @type {(move: Function, fd: number, bytes: Buffer) => Buffer} */
    moveAll(move, fd, bytes) {
        for (let done = 0; done < bytes.length;) {
            let moved = 0;
            try {
                moved = move(fd, bytes, done, bytes.length - done, null);
            } catch (error) {
                if (/** @type {NodeJS.ErrnoException} */ (error).code === "EINTR") continue;
            }
            if (moved === 0) throw this.ending();
            done += moved;
        }
        return bytes;
    }

    /** @param {unknown[]} message */
    send(message) {
        const bytes = Buffer.from(" ".repeat(LENGTH_BYTES) + stringify(message));
        checkSize(bytes.length - LENGTH_BYTES);
        bytes.writeUInt32BE(bytes.length - LENGTH_BYTES);
        this.moveAll(writeSync, this.outgoing, bytes);
    }

    /** @param {number} size */
    read(size) {
        checkSize(size);
        return this.moveAll(readSync, this.incoming, Buffer.allocUnsafe(size));
    }

    /** @returns {any} */
    receive() {
        return parse(this.read(this.read(LENGTH_BYTES).readUInt32BE()).toString());
    }
}

module.exports = { BridgeError, Broken, Channel };
