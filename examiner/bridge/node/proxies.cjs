// A proxy stands for an object of the other side's, and asks that side for each use.
"use strict";
const { descriptorFrom, listDescriptor } = require("./operations.cjs");

/** @typedef {import("./peer.cjs").Peer} Peer */

// The object behind a proxy, its shadow, holds the prototype and the properties that were last seen.
// The language checks a proxy's answers against it, and `util.inspect` prints it.
/** @type {(form: string, prototype: object | null) => object} */
function makeShadow(form, prototype) {
    // A bound function can be constructed, yet has no `prototype` of its own.
    return Object.setPrototypeOf(form === "function" ? function () {}.bind(null) : {}, prototype);
}

// A bound function has no frame on the stack. Without the one that this adds, the assertion in
// `assert.throws(parse.bind(null, text))` would seem to be passing the arguments itself.
/** @this {Function} @param {unknown} receiver @param {unknown[]} args */
function bind(receiver, ...args) {
    const framed = new Proxy(this, { apply: (...call) => Reflect.apply(...call) });
    return Function.prototype.bind.call(framed, receiver, ...args);
}

/** @implements {ProxyHandler<any>} */
class Handler {
    /** @type {any} */
    proxy;

    /** @param {Peer} peer */
    constructor(peer) {
        this.peer = peer;
    }

    // Where a search goes on if the other side has not found a key.
    /** @type {(shadow: object) => object} */
    ownAncestor(shadow) {
        const { shadows, standard } = this.peer;
        let ancestor = Object.getPrototypeOf(shadow);
        while (ancestor !== null) {
            const isTheirs = shadows.has(ancestor) || standard.names.has(ancestor);
            if (!isTheirs || standard.genericPrototypes.has(ancestor)) return ancestor;
            ancestor = Object.getPrototypeOf(ancestor);
        }
        return Object.create(null);
    }

    /** @type {(shadow: object, key: PropertyKey, receiver: unknown) => unknown} */
    get(shadow, key, receiver) {
        const read = () => {
            const found = this.peer.lookUp("get", this.proxy, key, receiver);
            return found.length > 0 ? found[0] : Reflect.get(this.ownAncestor(shadow), key, receiver);
        };
        const value = this.peer.getProperty(read, key, receiver, this.get);
        return this.peer.standard.names.get(value) === "Function.prototype.bind" ? bind : value;
    }

    /** @type {(shadow: object, key: PropertyKey) => boolean} */
    has(shadow, key) {
        return this.peer.lookUp("has", this.proxy, key)[0] === true || key in this.ownAncestor(shadow);
    }

    /** @type {(shadow: object, key: PropertyKey, value: unknown, receiver: unknown) => boolean} */
    set(shadow, key, value, receiver) {
        const done = this.peer.ask("set", this.proxy, key, value, receiver);
        return done.length > 0 ? done[0] : Reflect.set(this.ownAncestor(shadow), key, value, receiver);
    }

    /** @type {(shadow: object, key: PropertyKey) => PropertyDescriptor | undefined} */
    getOwnPropertyDescriptor(shadow, key) {
        const parts = this.peer.lookUp("describe", this.proxy, key);
        if (parts.length === 0) Reflect.deleteProperty(shadow, key);
        else Reflect.defineProperty(shadow, key, descriptorFrom(parts));
        return Reflect.getOwnPropertyDescriptor(shadow, key);
    }

    /** @type {(shadow: object, key: PropertyKey, property: PropertyDescriptor) => boolean} */
    defineProperty(shadow, key, property) {
        const [isDone] = this.peer.ask("define", this.proxy, key, ...listDescriptor(property));
        if (property.configurable !== true) this.getOwnPropertyDescriptor(shadow, key);
        return isDone;
    }

    /** @type {(shadow: object, key: PropertyKey) => boolean} */
    deleteProperty(shadow, key) {
        return this.peer.ask("delete", this.proxy, key)[0] && Reflect.deleteProperty(shadow, key);
    }

    /** @type {(shadow: object) => (string | symbol)[]} */
    ownKeys(shadow) {
        const keys = this.peer.ask("keys", this.proxy);
        const present = new Set(keys);
        for (const key of Reflect.ownKeys(shadow))
            if (!present.has(key)) Reflect.deleteProperty(shadow, key);
        return keys;
    }

    /** @type {(shadow: object) => boolean} */
    isExtensible(shadow) {
        if (this.peer.ask("is_extensible", this.proxy)[0]) return true;
        for (const key of this.ownKeys(shadow)) this.getOwnPropertyDescriptor(shadow, key);
        Object.preventExtensions(shadow);
        return false;
    }

    /** @type {(shadow: object) => boolean} */
    preventExtensions(shadow) {
        this.peer.ask("prevent_extensions", this.proxy);
        return !this.isExtensible(shadow);
    }

    /** @type {(shadow: object, prototype: object | null) => boolean} */
    setPrototypeOf(shadow, prototype) {
        return (
            this.peer.ask("set_prototype", this.proxy, prototype)[0] &&
            Reflect.setPrototypeOf(shadow, prototype)
        );
    }

    /** @type {(shadow: object, receiver: unknown, args: unknown[]) => unknown} */
    apply(_, receiver, args) {
        this.peer.beforeCall(this.proxy, receiver, args, this.apply);
        return this.peer.ask("call", this.proxy, receiver, ...args)[0];
    }

    /** @type {(shadow: object, args: unknown[], newTarget: Function) => object} */
    construct(_, args, newTarget) {
        return this.peer.ask("construct", this.proxy, newTarget, ...args)[0];
    }
}

/** @type {(peer: Peer, form: string, prototype: object | null) => object} */
exports.makeProxy = function (peer, form, prototype) {
    const handler = new Handler(peer);
    const shadow = makeShadow(form, prototype);
    handler.proxy = new Proxy(shadow, handler);
    peer.shadows.set(handler.proxy, shadow);
    return handler.proxy;
};
