// Asks the other side, and answers it meanwhile.
//
// The sides take turns. A message is [form, body, released, changed, dropped, events], where the form
// is an operation with its arguments as the body, or "return", or "raise". Nothing is released or
// dropped: a connection lasts for one test file.
"use strict";
const { BridgeError, Broken } = require("./channel.cjs");
const { Codec, demand } = require("./codec.cjs");
const { makeProxy } = require("./proxies.cjs");

/** @typedef {[form: string, values: any[]]} Message */

class Peer extends Codec {
    /** @type {Map<unknown, (...args: any[]) => any[]>} */
    operations = new Map();
    /** @type {unknown[][]} */
    events = [];
    openQuestions = 0;
    isCoding = false;
    /** @type {Pick<import("./channel.cjs").Channel, "send" | "receive"> | undefined} */
    channel;

    /** @type {Codec["makeProxy"]} */
    makeProxy(form, prototype) {
        return makeProxy(this, form, prototype);
    }

    /** @type {Codec["addEvent"]} */
    addEvent(...event) {
        this.events.push(event);
    }

    // After a failure here the sides no longer agree on what each has.
    /** @type {<T>(failure: string, work: () => T) => T} */
    whileCoding(failure, work) {
        this.isCoding = true;
        try {
            return work();
        } catch (error) {
            throw error instanceof Broken ? error : new Broken(`${failure}: ${error}`);
        } finally {
            this.isCoding = false;
        }
    }

    /** @type {(...message: Message) => void} */
    send(form, values) {
        this.whileCoding("a value cannot cross", () => {
            /** @type {(list: unknown[]) => unknown[]} */
            const encodeAll = list => list.map(value => this.encode(value));
            const body = encodeAll(values);
            const events = this.events.splice(0).map(encodeAll);
            const changed = [];
            for (const [container, items] of this.containers.takeChanges())
                changed.push([this.numbers.get(container), ...encodeAll(items)]);
            this.channel?.send([form, body, [], changed, [], events]);
        });
    }

    /** @returns {Message} */
    receive() {
        return this.whileCoding("a message is malformed", () => {
            /** @type {(list: unknown[]) => any[]} */
            const decodeAll = list => list.map(data => this.decode(data));
            const message = this.channel?.receive();
            demand(Array.isArray(message) && message.length === 6, "it does not have six parts");
            const [form, body, , changed, , events] = message;
            const values = decodeAll(body);
            const happened = events.map(decodeAll);
            for (const [number, ...items] of changed)
                this.containers.fill(this.byNumber.get(number), decodeAll(items));
            for (const [name, ...parts] of happened) this.followEvent(name, parts);
            demand(
                form === "return" || form === "raise" || this.operations.has(form),
                "its form is unknown",
            );
            return [form, values];
        });
    }

    /** @type {(name: string, parts: any[]) => void} */
    followEvent(name, [number, value]) {
        const promise = this.unsettled.get(number);
        demand(promise && (name === "resolve" || name === "reject"), "an event is unknown");
        this.unsettled.delete(number);
        // Resolving looks for `then`, which may be a question, so it waits for the message's end.
        Promise.resolve().then(() =>
            name === "resolve" ? promise?.resolve(value) : promise?.reject(value),
        );
    }

    /** @type {(operation: string, ...args: unknown[]) => any[]} */
    ask(operation, ...args) {
        if (this.isCoding)
            throw new BridgeError("a handle cannot be used while a message is made or read");
        const [form, values] = this.exchange(operation, args);
        if (form === "raise") throw values[0];
        return values;
    }

    /** @type {(...question: Message) => Message} */
    exchange(operation, args) {
        this.openQuestions++;
        try {
            this.send(operation, args);
            for (;;) {
                const message = this.receive();
                if (message[0] === "return" || message[0] === "raise") return message;
                this.send(...this.perform(...message));
            }
        } finally {
            this.openQuestions--;
        }
    }

    /** @type {(...question: Message) => Message} */
    perform(operation, args) {
        try {
            return ["return", /** @type {Function} */ (this.operations.get(operation))(...args)];
        } catch (error) {
            return ["raise", [error]];
        }
    }

    // Listing an error's stack makes Node read its name, which may be that of the other side's class.
    /** @type {(operation: string, proxy: object, key: PropertyKey, ...rest: unknown[]) => any[]} */
    lookUp(operation, proxy, key, ...rest) {
        return this.isCoding ? [] : this.ask(operation, proxy, key, ...rest);
    }

    /** @type {(proxy: object, receiver: any, args: unknown[], trap: Function) => void} */
    beforeCall() {}

    /** @type {(read: () => any, key: PropertyKey, receiver: unknown, trap: Function) => unknown} */
    getProperty(read) {
        return read();
    }
}

module.exports = { Peer };
