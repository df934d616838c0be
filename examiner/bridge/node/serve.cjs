// The library's end of the bridge: `node serve.cjs LOADER [ARGUMENT]`, in the workspace's cell.
// It guards nothing, since the library can change all of it.
"use strict";
const { Channel } = require("./channel.cjs");
const { commonOperations } = require("./operations.cjs");
const { Peer } = require("./peer.cjs");

/**
 * @typedef {object} Loader
 * @property {(request: string) => Promise<any>} import
 * @property {(request: string) => any} require
 * @property {() => void} reset
 */

// Taken before a test can have them faked.
const { Date: RealDate, setImmediate } = globalThis;
const { exit } = process;

// A `Date` that takes the present from the tests' clock.
/** @type {(now: () => number) => DateConstructor} */
function dateWith(now) {
    return new Proxy(RealDate, {
        construct: (_, args, newTarget) =>
            Reflect.construct(RealDate, args.length > 0 ? args : [now()], newTarget),
        apply: () => String(new RealDate(now())),
    });
}

class WorkspaceSide extends Peer {
    // What each patch has replaced.
    /** @type {Map<object, Map<string, PropertyDescriptor | undefined>>} */
    originals = new Map();
    /** Errors that nothing has caught. @type {unknown[]} */
    strays = [];
    idleResources = 0;

    /** @param {Loader} loader */
    constructor(loader) {
        super(false, globalThis);
        this.channel = new Channel(3, 4);
        /** @type {Record<string, (...args: any[]) => any>} */
        const operations = {
            ...commonOperations(this),
            prevent_extensions: target => [Reflect.preventExtensions(target)],
            set_prototype: (target, prototype) => [Reflect.setPrototypeOf(target, prototype)],
            require: request => [loader.require(request)],
            import: async request => [await loader.import(request)],
            reset: () => [loader.reset()],
            turn: () => this.takeTurn(),
        };
        this.operations = new Map(Object.entries(operations));
    }

    /** Tells whether anything is left that would keep a process alive. */
    async takeTurn() {
        await new Promise(resolve => setImmediate(resolve));
        if (this.strays.length > 0) throw this.strays.shift();
        return [process.getActiveResourcesInfo().length > this.idleResources];
    }

    /** @type {Peer["followEvent"]} */
    followEvent(name, parts) {
        if (name === "patch") this.patch(parts[0], parts[1], parts[2]);
        else if (name === "folder") process.chdir(parts[0]);
        else if (name !== "variable") super.followEvent(name, parts);
        else if (parts[1] === undefined) delete process.env[parts[0]];
        else process.env[parts[0]] = parts[1];
    }

    // Without a function, it puts back what was there.
    /** @type {(owner: any, key: string, patch: any) => void} */
    patch(ownerOrName, key, patch) {
        const owner =
            typeof ownerOrName === "string" ? Reflect.get(globalThis, ownerOrName) : ownerOrName;
        const target = ownerOrName === "Date" ? RealDate : owner;
        const originals = this.originals.get(target) ?? new Map();
        this.originals.set(target, originals);
        if (!originals.has(key)) originals.set(key, Object.getOwnPropertyDescriptor(target, key));
        const value = patch && target === globalThis && key === "Date" ? dateWith(patch) : patch;
        const property = patch ? { value, writable: true, configurable: true } : originals.get(key);
        if (property) Reflect.defineProperty(target, key, property);
        else delete target[key];
    }

    /** @param {"stdout" | "stderr"} stream */
    forward(stream) {
        process[stream].write = (/** @type {any} */ chunk, /** @type {any[]} */ ...rest) => {
            this.ask("print", stream, typeof chunk === "string" ? chunk : Buffer.from(chunk).toString());
            if (typeof rest.at(-1) === "function") process.nextTick(rest.at(-1));
            return true;
        };
    }

    // It blocks between questions, so nothing of the library's runs unless the tests wait for it.
    async serve() {
        this.forward("stdout");
        this.forward("stderr");
        process.on("uncaughtException", error => this.strays.push(error));
        await new Promise(resolve => setImmediate(resolve));
        this.idleResources = process.getActiveResourcesInfo().length;
        for (;;) {
            this.containers.dropOldest();
            const [operation, args] = this.receive();
            let [form, values] = this.perform(operation, args);
            try {
                if (operation === "import" || operation === "turn") values = await values;
            } catch (error) {
                [form, values] = ["raise", [error]];
            }
            this.send(form, values);
        }
    }
}

const [loaderName, argument] = process.argv.splice(2);
process.setSourceMapsEnabled(true);
new WorkspaceSide(require(`./${loaderName}_loader.cjs`).makeLoader(argument)).serve().catch(error => {
    if (!/process has ended/.test(error.message)) require("node:fs").writeSync(2, `${error.message}\n`);
    exit(1);
});
