// The bridge for one test file: it starts the library's process, gives that its turns, replaces it
// if it is lost, and tells each test whether it has failed.
"use strict";
const { types } = require("node:util");
const { BridgeError, Broken } = require("./channel.cjs");
const { CheckSide } = require("./check_side.cjs");
const { LibraryProcess } = require("./library_process.cjs");
const { READS, commonOperations } = require("./operations.cjs");
const { watchPrograms } = require("./programs.cjs");
const { admitRealm, watchRealms } = require("./realms.cjs");
const { Settings } = require("./settings.cjs");
const { RUNS_TEXT, readSources } = require("./sources.cjs");
const { FOLDER, readTool } = require("./specifiers.cjs");

// Taken before a test can fake them.
const { clearTimeout, setTimeout } = globalThis;
const now = performance.now.bind(performance);

const SESSION = Symbol.for("warrant.bridge");
const SECONDS_FOR_A_CALL = 60;
const MOST_MESSAGES = 10000;
const ITEMS_FOR_A_MESSAGE = 1000; // comparing this many takes about as long
const BUSY_MILLISECONDS = 1;
const IDLE_MILLISECONDS = 20;
const GRACE_MILLISECONDS = 500;
const WRITES = ["set", "define", "delete"];

/**
 * @typedef {object} Options
 * @property {any} realm The tests' global object.
 * @property {string} file The test file.
 * @property {string[]} loader Its name for serve.cjs, and its arguments.
 * @property {string[]} [flags] For the library's node.
 * @property {boolean} [catchesStrays] Whether the runner fails just the test for an uncaught error.
 */

class Session extends CheckSide {
    /** @type {LibraryProcess | undefined} */
    library;
    // How each handle that can be had again was got.
    /** @type {Map<object, [string, ...unknown[]]>} */
    origins = new Map();
    /** @type {Set<string>} */
    loaded = new Set();
    // The faults of no test that has ended. They fail every later one, which may rest on that code.
    /** @type {Set<unknown>} */
    openFaults = new Set();
    seconds = SECONDS_FOR_A_CALL;
    openTests = 0;
    messages = 0;
    mostMessages = Infinity;
    // How often the tests have reached the library, across the bridge or with `warrant-run`.
    uses = 0;
    hasStartedProgram = false;
    lastCall = 0;
    isTurnDue = false;
    mayRestart = true;
    isClosed = false;
    /** @type {NodeJS.Timeout | undefined} */
    timer;
    /** @type {NodeJS.Timeout | undefined} */
    interruption;
    findsCrossing = readTool("finds_crossing") !== undefined;
    crossing = readTool("crossing");

    /** @param {Options} options */
    constructor(options) {
        super(options.realm);
        this.options = options;
        this.sources = readSources(options.file);
        this.settings = new Settings(options.realm);
        Object.defineProperty(options.realm, SESSION, { value: this, configurable: true });
        watchPrograms(command => {
            if (/\bwarrant-run\b/.test(command)) this.uses++;
            else this.hasStartedProgram = true;
        });
        watchRealms(args => {
            if (this.sources.makesRealms && !this.isClosed && !admitRealm(this, args))
                throw this.refuse(new BridgeError(RUNS_TEXT));
        });
    }

    /** @type {(holders: [any, string][], setupFiles: string[]) => void} */
    noticeVariables(holders, setupFiles) {
        const all = [this.sources, ...setupFiles.map(readSources)];
        if (!all.some(one => one.needsNodesVariables)) this.settings.variables.noticeWrites(holders);
    }

    start() {
        const { flags = [], loader } = this.options;
        const command = ["node", ...flags, `${__dirname}/serve.cjs`, ...loader];
        const env = { ...this.settings.variables.first, NODE_TEST_CONTEXT: undefined };
        this.forgetAll();
        this.settings.forgetSent();
        this.broken = undefined;
        this.events = [];
        this.channel = this.library = new LibraryProcess({ command, cwd: FOLDER, env });
        // The tests still hold what they have imported.
        this.library.beginCall(this.seconds);
        for (const [old, [operation, ...args]] of this.origins) {
            if (operation === "get" && !this.numbers.has(args[0])) continue;
            this.replace(old, super.exchange(operation, args)[1][0]);
        }
    }

    // Makes an old proxy stand for what the new one does.
    /** @type {(old: any, fresh: any) => void} */
    replace(old, fresh) {
        if (this.numbers.has(old) || !this.shadows.has(old) || !this.shadows.has(fresh)) return;
        this.keep(/** @type {number} */ (this.numbers.get(fresh)), old);
        this.replace(Object.getPrototypeOf(old), Object.getPrototypeOf(fresh));
    }

    /** @type {CheckSide["lose"]} */
    lose(cause) {
        super.lose(cause);
        clearTimeout(this.timer);
        this.library?.close();
        this.library = undefined;
        this.mayRestart = false;
    }

    close() {
        this.lose(new Broken("the test file has ended"));
        this.isClosed = true;
    }

    /** @type {CheckSide["exchange"]} */
    exchange(operation, args) {
        if (++this.messages + this.containers.itemsCompared / ITEMS_FOR_A_MESSAGE > this.mostMessages)
            throw this.refuse(new BridgeError("the test would be far slower across the bridge"));
        if (this.openQuestions > 0) return super.exchange(operation, args);
        if (operation !== "turn") this.uses++;
        try {
            if (!this.library && this.mayRestart) this.start();
            this.containers.dropOldest();
            if (!READS.includes(operation)) this.settings.addChanges(this.events);
            this.library?.beginCall(this.seconds);
            return super.exchange(operation, args);
        } finally {
            this.library?.endCall();
            if (operation !== "turn") this.askForTurn();
        }
    }

    /** @type {CheckSide["perform"]} */
    perform(operation, args) {
        if (++this.messages > this.mostMessages)
            throw new Broken("the test would be far slower across the bridge");
        return super.perform(operation, args);
    }

    // A runner reads the objects in a failure when it writes its report, and their process may be
    // gone by then. They show what was last seen of them.
    /** @type {CheckSide["ask"]} */
    ask(operation, ...args) {
        const [proxy, ...rest] = /** @type {any[]} */ (args);
        const shadow = this.shadows.get(proxy);
        const isThere = this.library
            ? this.numbers.has(proxy)
            : this.mayRestart && this.origins.has(proxy);
        // jest takes its spies off only when the file has ended.
        const isHarmless = READS.includes(operation) || (this.isClosed && WRITES.includes(operation));
        if (!shadow || isThere || !isHarmless) return super.ask(operation, ...args);
        return commonOperations(this)[operation](shadow, ...rest);
    }

    /** @type {CheckSide["lookUp"]} */
    lookUp(operation, proxy, key, ...rest) {
        const found = super.lookUp(operation, proxy, key, ...rest);
        const value = operation === "describe" ? found[1] : found[0];
        if (this.origins.has(proxy) && this.shadows.has(value) && !this.origins.has(value))
            this.origins.set(value, ["get", proxy, key, proxy]);
        return found;
    }

    /** The library's module. @type {(operation: "import" | "require", request: string) => any} */
    load(operation, request) {
        const { obstacle } = this.sources;
        if (obstacle) throw this.refuse(new BridgeError(obstacle));
        this.loaded.add(request);
        const [exports] = this.ask(operation, request);
        if (this.shadows.has(exports) && !this.origins.has(exports))
            this.origins.set(exports, [operation, request]);
        return exports;
    }

    // For a runner, which runs a module again only once a test has reset them all.
    /** @type {Session["load"]} */
    loadAfresh(operation, request) {
        if (this.loaded.has(request)) {
            this.loaded.clear();
            this.ask("reset");
        }
        return this.load(operation, request);
    }

    /** @type {CheckSide["addEvent"]} */
    addEvent(...event) {
        super.addEvent(...event);
        this.askForTurn();
    }

    // The library's promises and timers run only in its turn, which comes when the test's own
    // synchronous code is done, as theirs would.
    askForTurn() {
        this.lastCall = now();
        if (this.isTurnDue) return;
        this.isTurnDue = true;
        Promise.resolve().then(() => {
            this.isTurnDue = false;
            this.giveTurn();
        });
    }

    giveTurn() {
        clearTimeout(this.timer);
        if (!this.library) return;
        let isBusy = false;
        try {
            this.messages--; // how many turns there are depends on time
            const { itemsCompared } = this.containers;
            isBusy = this.ask("turn")[0] === true;
            this.containers.itemsCompared = itemsCompared;
            const mayBeStuck = isBusy || this.mostMessages < Infinity;
            if (mayBeStuck && now() - this.lastCall > this.seconds * 1000) {
                this.lose(new Broken("the library did not finish in time"));
                throw this.broken;
            }
        } catch (thrown) {
            this.refuse(
                types.isNativeError(thrown)
                    ? thrown
                    : new BridgeError("nothing has caught what the library threw"),
            );
        }
        // While the test waits, another thread may write variables, and no proxy would see that.
        this.settings.variables.mayHaveChanged = true;
        this.timer = setTimeout(() => this.giveTurn(), isBusy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
        if (!isBusy) this.timer.unref();
    }

    // The test may now wait for something that will never come, and node:test would let it.
    /** @type {CheckSide["refuse"]} */
    refuse(fault) {
        if (this.options.catchesStrays && this.openTests > 0)
            this.interruption ??= setTimeout(() => {
                throw fault;
            }, GRACE_MILLISECONDS);
        this.openFaults.add(fault);
        return super.refuse(fault);
    }

    // Why the tests may have passed on something else, such as an old build or a missing program.
    /** @type {(usesBefore: number) => Error[]} */
    doubts(usesBefore) {
        if (this.hasStartedProgram && (this.findsCrossing || this.uses === usesBefore))
            return [new BridgeError("the test starts a program, which cannot reach the library")];
        return this.uses === 0 ? [new BridgeError("the test does not import the library")] : [];
    }

    // Returns what to call at its end, which lists its faults.
    /** @type {(title: string) => () => unknown[]} */
    beginTest(title) {
        const earlier = [...this.openFaults];
        const first = this.faults.length;
        const { uses } = this;
        this.openTests++;
        this.lastCall = now();
        const isLimited = this.findsCrossing || this.crossing?.includes(title) === false;
        this.messages = this.containers.itemsCompared = 0;
        this.mostMessages = isLimited ? MOST_MESSAGES : Infinity;
        return () => {
            const own = this.faults.slice(first);
            for (const fault of own) if (!earlier.includes(fault)) this.openFaults.delete(fault);
            this.openTests--;
            clearTimeout(this.interruption);
            this.interruption = undefined;
            this.mostMessages = Infinity;
            this.mayRestart = !this.isClosed;
            return [...earlier, ...own, ...this.doubts(uses)];
        };
    }
}

module.exports = { GRACE_MILLISECONDS, Session };
