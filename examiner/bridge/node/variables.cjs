// The tests' variables. To read all of Node's own takes about as long as a round trip, so a proxy in
// the place of `process.env` tells when they may have changed.
"use strict";
const { syncBuiltinESMExports } = require("node:module");

/** @typedef {NodeJS.ProcessEnv} Env */

/** @type {{proxy: Env, own: Env} | undefined} */
let installed;

class Variables {
    mayHaveChanged = true;
    /** @type {Env | undefined} */
    proxy;

    /** @param {NodeJS.Process} process */
    constructor(process) {
        // Where files share a process, the earlier one's modules may hold either object.
        if (process.env === installed?.proxy) process.env = installed.own;
        this.process = process;
        this.first = this.sent = { ...process.env };
    }

    // `holders` must be all that already refer to Node's own object, each with its key.
    /** @param {[holder: any, key: string][]} holders */
    noticeWrites(holders) {
        if (installed) return;
        const own = this.process.env;
        for (const [holder, key] of holders) holder[key] = this.noticing(holder[key]);
        this.proxy = this.process.env = this.noticing(own);
        installed = { proxy: this.proxy, own };
        syncBuiltinESMExports();
    }

    /** @type {(env: Env) => Env} */
    noticing(env) {
        /** @type {(isDone: boolean) => boolean} */
        const noted = isDone => {
            this.mayHaveChanged = true;
            return isDone;
        };
        /** @type {Env} */
        const proxy = new Proxy(env, {
            // Node sets a variable only if its own object is the receiver.
            set: (_, key, value, receiver) =>
                noted(Reflect.set(env, key, value, receiver === proxy ? env : receiver)),
            defineProperty: (_, key, property) => noted(Reflect.defineProperty(env, key, property)),
            deleteProperty: (_, key) => noted(Reflect.deleteProperty(env, key)),
        });
        return proxy;
    }

    forgetSent() {
        this.sent = this.first;
        this.mayHaveChanged = true;
    }

    /** @param {Env} env */
    isAsSent(env) {
        const { sent } = this;
        const names = Object.getOwnPropertyNames(env);
        if (names.length !== Object.keys(sent).length) return false;
        return names.every(name => Object.hasOwn(sent, name) && env[name] === sent[name]);
    }

    /** @param {unknown[][]} events */
    addChanges(events) {
        const { env } = this.process;
        if (env === this.proxy && !this.mayHaveChanged) return;
        // A test that has replaced the object may put the proxy back.
        this.mayHaveChanged = env !== this.proxy;
        if (this.isAsSent(env)) return;
        const old = this.sent;
        const now = (this.sent = { ...env });
        for (const name in { ...old, ...now })
            if (now[name] !== old[name]) events.push(["variable", name, now[name]]);
    }
}

module.exports = { Variables };
