// What a test changes around the library: variables, the working folder, clocks, spies. Each change
// goes over as an event, with the next call.
"use strict";
const { types } = require("node:util");
const { Variables } = require("./variables.cjs");

const GLOBALS = `setTimeout clearTimeout setInterval clearInterval setImmediate clearImmediate fetch Date
    Date.now performance.now Math.random process.exit process.cwd process.emitWarning`.split(/\s+/);
const CONSOLE =
    `log info debug warn error trace dir table assert count group groupCollapsed groupEnd time
    timeLog timeEnd`.split(/\s+/);
const PATCHABLE = [...GLOBALS, ...CONSOLE.map(name => `console.${name}`)];

/**
 * @typedef {object} Watched
 * @property {unknown} owner A global's name, or a handle.
 * @property {string} key
 * @property {() => any} read
 * @property {(patch: any) => Function} wrap Makes what the library calls.
 * @property {unknown} first
 * @property {unknown} sent
 */

// vitest's fake timers are in the package that asserts, which may pass nothing to the library itself.
// And some would run a callback that is text.
/** @type {(callback: any) => Function} */
function timersCallback(callback) {
    if (typeof callback !== "function") throw new TypeError("a timer's callback must be a function");
    return types.isProxy(callback) ? (/** @type {unknown[]} */ ...args) => callback(...args) : callback;
}

class Settings {
    /** @type {Watched[]} */
    watched = [];

    /** @param {any} realm */
    constructor(realm) {
        this.variables = new Variables(realm.process);
        this.cwd = process.cwd;
        this.firstFolder = this.sentFolder = this.cwd();
        for (const name of PATCHABLE) {
            const [key, ownerName] = name.split(".").reverse();
            const owner = () => (ownerName ? realm[ownerName] : realm);
            /** @type {Watched["wrap"]} */
            const wrap =
                patch =>
                (/** @type {unknown[]} */ ...args) => {
                    if (name === "Date") return Number(new patch());
                    if (name.startsWith("set")) args[0] = timersCallback(args[0]);
                    return Reflect.apply(patch, owner(), args);
                };
            this.watch(ownerName ?? "globalThis", key, () => owner()?.[key], wrap);
        }
    }

    /** @type {(owner: unknown, key: string, read: Watched["read"], wrap?: Watched["wrap"]) => void} */
    watch(owner, key, read, wrap = (/** @type {Function} */ patch) => patch) {
        this.watched.push({ owner, key, read, wrap, first: read(), sent: read() });
    }

    /** For a new process of the library's. */
    forgetSent() {
        this.variables.forgetSent();
        this.sentFolder = this.firstFolder;
        for (const one of this.watched) one.sent = one.first;
    }

    /** @param {unknown[][]} events */
    addChanges(events) {
        this.variables.addChanges(events);
        const folder = this.cwd();
        if (folder !== this.sentFolder) events.push(["folder", (this.sentFolder = folder)]);
        for (const one of this.watched) {
            const value = one.read();
            if (value === one.sent) continue;
            one.sent = value;
            const patch = value === one.first ? undefined : one.wrap(value);
            events.push(["patch", one.owner, one.key, patch]);
        }
    }
}

module.exports = { Settings };
