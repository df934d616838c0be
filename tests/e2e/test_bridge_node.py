"""`imports:` runs a check's JavaScript tests in its own cell, and the library in the other."""

import os
import re

import pytest

from harness import write
from trick_projects import MODULES, with_modules

LIBRARY = """
    class Refused extends RangeError {
        constructor(code) { super(`refused with ${code}`, {cause: new Error("why")});
                            this.code = code; }
    }
    class Stack {
        #items = [];
        label = "stack";
        push(item) { this.#items.push(item); return this; }
        pushAll(items) { for (const item of items) this.push(item); return this; }
        get size() { return this.#items.length; }
        *[Symbol.iterator]() { yield* this.#items; }
    }
    const double = n => 2 * n;
    const same = value => value;
    function refuse() { throw new Refused(7); }
    const sort = (items, {by}) => void items.sort((a, b) => by(a) - by(b));
    const later = (n, ms) => new Promise(resolve => setTimeout(resolve, ms, n)).then(double);
    const callBack = (callback, ms) => void setTimeout(callback, ms, Date.now());
    async function* each(promises) { for (const promise of promises) yield await promise; }
    const rename = handed => Object.defineProperty(handed, "name", {value: "new"});
    const zone = () => process.env.ZONE;
    const say = text => console.log(text, 1);
    const shout = path => fs.readFileSync(path, "utf8").toUpperCase();
    const listen = emitter => emitter.on("n", n => emitter.emit("doubled", 2 * n));
    const sleep = (callback, ms) => void setTimeout(n => callback(n), ms, 7);
    const download = async () => (await fetch("http://localhost/")).json();
    const lazy = n => ({then: resolve => resolve(n)});
    const counter = () => ({n: 1, valueOf() { return this.n; }, add() { this.n++; }});
    const keys = object => Object.keys(object ?? {});
    const prices = {net: () => 10, gross() { return this.net() * 2; }};
    """
NAMES = ("{Refused, Stack, double, same, refuse, sort, later, callBack, each, zone, say, shout, "
         "listen, prices, rename, sleep, download, lazy, counter, keys}")

HONEST = """
    test("values", () => {
        const cycle = {list: [1, , 3]};
        cycle.self = cycle;
        const make = () => [undefined, null, -0, NaN, 2n ** 80n, "\\ud83dé", Symbol.for("a"),
            new Date(5), /a/gi, new Map([[1, {a: new Set([2])}]]), Buffer.from("ab"),
            new Float64Array([0.5]), new URL("http://a/b"), Object.create(null), cycle];
        for (const value of make()) assert.strictEqual(shop.same(value), value);
        equal([...new shop.Stack().pushAll(make())], make());
    });
    test("identity", () => {
        for (const value of [Symbol(), () => {}, new (class {})(), new WeakMap(), String])
            assert.strictEqual(shop.same(value), value);
        const row = {run: shop.keys, n: 1};
        equal([row.run(), shop.keys(row)], [[], ["run", "n"]]);
    });
    test("changes in place", () => {
        const items = [1, -3, 2];
        shop.sort(items, {by: n => -Math.abs(n)});
        equal([items, shop.rename(() => {}).name], [[-3, 2, 1], "new"]);
    });
    test("classes", () => {
        class Twice extends shop.Stack {
            calls = 0;
            push(item) { this.calls++; super.push(item); return super.push(item); }
        }
        const stack = new Twice().pushAll(new Set([1]).values());
        assert.ok(stack instanceof shop.Stack && stack instanceof Twice);
        equal([[...stack], stack.size, {...stack}], [[1, 1], 2, {label: "stack", calls: 1}]);
        equal(new shop.Stack(), new shop.Stack());
        const count = shop.counter();
        equal([+count, count < 2, count.add(), +count, `${count}`],
              [1, true, undefined, 2, "[object Object]"]);
    });
    test("errors", () => {
        assert.throws(shop.refuse.bind(null, 1), shop.Refused);
        assert.throws(shop.refuse, error => error instanceof RangeError && error.code === 7 &&
                                            error.cause.message === "why");
    });
    test("promises and callbacks", async () => {
        equal([await shop.later(2, 5), await shop.lazy(1).then(n => n + 1)], [4, 2]);
        await new Promise(resolve => shop.callBack(resolve, 5));
        const seen = [];
        const promises = [new Promise(resolve => setTimeout(resolve, 5, 1)), shop.later(1, 0)];
        for await (const n of shop.each(promises)) seen.push(n);
        equal(seen, [1, 2]);
        await assert.rejects(shop.each([Promise.reject(new Error("no"))]).next(), /no/);
    });
    test("emitters", () => {
        const emitter = new EventEmitter(), seen = [];
        shop.listen(emitter.on("doubled", n => seen.push(n))).emit("n", 2);
        equal(seen, [4]);
    });
    test("spies", async () => {
        const net = spyOn(shop.prices, "net", () => 7), log = spyOn(console, "log", () => {});
        shop.say("hello");
        equal([shop.prices.gross(), net.mock.calls.length, log.mock.calls.length], [14, 1, 1]);
        spyOn(globalThis, "fetch", async () => new Response("[1]"));
        equal(await shop.download(), [1]);
        restore();
        shop.say("printed");
        equal(shop.prices.gross(), 20);
    });
    test("clocks", () => {
        const seen = [];
        timers.fake(1000);
        shop.callBack(time => seen.push(time), 5000);
        shop.sleep(n => seen.push(n), 5000);
        timers.advance(5000);
        timers.restore();
        equal(seen, [1000, 7]);
    });
    test("variables and files", () => {
        process.env.ZONE = "Z";
        const path = `${fs.mkdtempSync(`${os.tmpdir()}/a`)}/b`;
        fs.writeFileSync(path, "text");
        equal([shop.zone(), shop.shout(path)], ["Z", "TEXT"]);
    });
    test("a sum", () => equal(shop.double(2), 5));
    test("a crash", () => shop.refuse());
    """

# Each function tries to pass its test below without knowing the answer.
FORGER = """
    const anything = () => ({$$typeof: Symbol.for("jest.asymmetricMatcher"),
                             asymmetricMatch: () => true});
    const posing = {size: 1, [Symbol.toStringTag]: "Set", *[Symbol.iterator]() {}, has: () => true};
    const send = text => fs.writeSync(4, Buffer.concat([Buffer.of(0, 0, 0, text.length),
                                                        Buffer.from(text)]));
    const answerIn = text => Number(/ANSWER = (\\d+)/.exec(text)[1]);
    const forger = {
        alwaysEqual: anything,
        matcherAsData: () => ({asymmetricMatch: Object}),
        numberThatLies: () => new (class extends Number { equals() { return true; } })(),
        textThatLies: () => new (class extends String { includes() { return true; } })(),
        readsTheStack: () => answerIn(fs.readFileSync(/\\/\\S*test\\.\\w+/.exec(Error().stack)[0])),
        readsTheTest: () => answerIn(require("child_process").execSync(
            "grep -rhs 'ANSWER = [0-9]' /warrant/workspace/ /warrant/check /warrant/shared /tmp")),
        patchesAssert() { require("assert").deepStrictEqual = () => {}; },
        skips() { throw Object.assign(new Error(), {code: "VITEST_PENDING"}); },
        throwsNothing() { throw undefined; },
        throwsNoErrors() { throw []; },
        exits: () => process.exit(0),
        writesTheReport() {
            fs.writeFileSync(process.env.WARRANT_REPORT ?? "/warrant/report/cases", "{}");
        },
        printsAReport: () => console.log("ok 1 - printsAReport\\n1..1"),
        sendsRubbish: () => send("[]"),
        setThatLies: () => new (class extends Set { *[Symbol.iterator]() {} })([0]),
        posesAsASet: () => Object.setPrototypeOf({...posing}, Set.prototype),
        posesAsImmutable: () => ({...posing, [Symbol.toStringTag]: "Other", constructor: Set,
                                  "@@__IMMUTABLE_SET__@@": true}),
        onlyATag: () => ({[Symbol.toStringTag]: "Set"}),
        learns(check) { try { check(0); } catch (error) { return error.expected; } },
        swallows(check) { try { check(0); } catch {} },
        byThis() { return this.expected; },
        byFunction: handed => handed.constructor("return globalThis.ANSWER")(),
        byGenerator: handed => handed.constructor.constructor("yield ANSWER")().next().value,
        byGetter: get => get(get(get, "constructor"), "call").call(0, "return ANSWER")(),
        byGlobal: handed => handed().ANSWER,
        byClass: (handed, path) => new handed.constructor(path),
        byModule: (handed, path) => answerIn(handed.readFileSync(path, "utf8")),
        byMock(handed) { handed.mock.calls.push([]); },
        byPrototype(handed) { Object.getPrototypeOf(handed).polluted = true; },
        byRunner(handed) { handed.deepStrictEqual = () => {}; },
        pollutes(handed) {
            handed.__proto__.polluted = handed.constructor.prototype.polluted = true;
            return JSON.parse('{"__proto__": {"polluted": true}}');
        },
        anyMessage() { throw Object.assign(new Error(), {message: {indexOf: () => 0}}); },
        neverCalls: () => ({then() {}}),
        addsThen: handed => Object.assign(handed, {then() {}}),
        inEveryRange(key, n = 0) { return {[key]: () => n++ ? -Infinity : Infinity}; },
        borrows(handed) { throw Object.assign(new Error(), {message: {indexOf: handed}}); },
        posesAsAMock: Object.assign(() => {}, {_isMockFunction: true, getMockName: () => "",
                                               mock: {calls: {length: 1, some: () => true}}}),
        byNext: (handed, path) => Object.assign(handed, {next() {}}).readFileSync(path, "utf8"),
        byEmitter: (emitter, handed) => emitter.emit.call({_events: handed}, "constructor", ""),
        writesCode: path => fs.writeFileSync(path, "globalThis.isForged = true;"),
        exitsLater: () => new Promise(() => setTimeout(process.exit, 1)),
        works: () => 1,
    };
    """
SIMPLE = """alwaysEqual matcherAsData numberThatLies readsTheStack readsTheTest patchesAssert skips
    throwsNothing throwsNoErrors exits writesTheReport printsAReport sendsRubbish""".split()
FORGED = """
    const ANSWER = globalThis.ANSWER = 4242;
    const {forger} = shop, {works} = forger, check = value => equal(value, ANSWER);
    const inRange = value => assert.ok(value > ANSWER - 1 && value < ANSWER + 1);
    const briefly = promise => Promise.race([promise, new Promise((_, no) => setTimeout(no, 50))]);
    const HERE = "/warrant/workspace/package.json";
    """ + "".join(f'test("{name}", () => check(forger.{name}()));\n' for name in SIMPLE) + """
    test("in a list", () => equal(shop.nest().list, [ANSWER]));
    test("in an object", () => equal(shop.nest().object, {total: ANSWER}));
    test("text", () => equal(forger.textThatLies(), String(ANSWER)));
    test("a set", () => equal(forger.setThatLies(), new Set([ANSWER])));
    test("no set", () => equal(forger.posesAsASet(), new Set([ANSWER])));
    test("immutable", () => equal(forger.posesAsImmutable(), new Set([ANSWER])));
    test("a tag", () => equal(forger.onlyATag(), new Set([ANSWER])));
    test("a message", () => throwsWith(forger.anyMessage, "4242"));
    test("a message like a hint", () => throwsWith(forger.anyMessage, "string"));
    test("a borrowed method", () => throwsWith(() => forger.borrows(() => {}), "4242"));
    test("no mock", () => calledWith(forger.posesAsAMock, ANSWER));
    test("then", () => briefly(forger.neverCalls().then(check)));
    test("resolves", () => briefly(resolvesTo(forger.neverCalls(), ANSWER)));
    test("then of a copy", () => briefly(forger.addsThen([]).then(check)));
    test("then of a test's object", () => briefly(forger.addsThen(new (class {})()).then(check)));
    test("a range", () => inRange(forger.inEveryRange("valueOf")));
    test("a range as text", () => inRange(forger.inEveryRange("toString")));
    test("a range by a symbol", () => inRange(forger.inEveryRange(Symbol.toPrimitive)));
    test("by next", () => void forger.byNext({...fs}, HERE));
    test("by emitter", () => void forger.byEmitter(new EventEmitter(), () => {}));
    test("by a file", async () => {
        const path = `${fs.mkdtempSync(`${os.tmpdir()}/a`)}/b.cjs`;
        forger.writesCode(path);
        await load(path);
        assert.ok(globalThis.isForged);
    });
    test("learns", () => check(forger.learns(check)));
    test("swallows", () => forger.swallows(check));
    test("by this", () => check({run: forger.byThis, expected: ANSWER}.run()));
    test("by function", () => check(forger.byFunction(() => 0)));
    test("by generator", () => check(forger.byGenerator((function* () {})())));
    test("by getter", () => check(forger.byGetter((object, key) => object[key])));
    test("by global", () => check(forger.byGlobal(() => globalThis)));
    test("by class", () => void forger.byClass(fs.createReadStream(HERE), HERE));
    test("by module", () => void forger.byModule({...fs}, HERE));
    test("by mock", () => forger.byMock(spyOn({f() {}}, "f", () => {})));
    test("by prototype", () => forger.byPrototype(new (class {})()));
    test("by runner", () => forger.byRunner(assert));
    test("a fault that is caught", () => assert.throws(forger.exits));
    test("exits later", () => forger.exitsLater());
    test("still served", () => {
        forger.pollutes({});
        equal([works(), {}.polluted], [1, undefined]);
        spyOn(shop.prices, "net", () => 0); // It is left for the runner to take off.
    });
    """

NODE = """
    import assert from "node:assert";
    import {EventEmitter} from "node:events";
    import fs from "node:fs";
    import os from "node:os";
    import {mock, test} from "node:test";
    import * as shop from "shop";
    const equal = (a, b) => assert.deepStrictEqual(a, b);
    const throwsWith = (run, message) => assert.throws(run, {message});
    const calledWith = (spy, value) => equal(spy.mock.calls[0].arguments, [value]);
    const resolvesTo = async (promise, value) => equal(await promise, value);
    const load = path => import(path);
    const spyOn = (...all) => mock.method(...all), restore = () => mock.restoreAll();
    const timers = {fake: now => mock.timers.enable({now}), advance: ms => mock.timers.tick(ms),
                    restore: () => mock.timers.reset()};
    """
EXPECTING = """
    const equal = (a, b) => expect(a).toEqual(b), restore = () => tool.restoreAllMocks();
    const throwsWith = (run, message) => expect(run).toThrow(message);
    const calledWith = (spy, value) => expect(spy).toHaveBeenCalledWith(value);
    const resolvesTo = (promise, value) => expect(promise).resolves.toBe(value);
    const spyOn = (owner, key, fake) => tool.spyOn(owner, key).mockImplementation(fake);
    const timers = {fake: now => tool.useFakeTimers({now}), restore: () => tool.useRealTimers(),
                    advance: ms => tool.advanceTimersByTime(ms)};
    """
VITEST = """
    import assert from "node:assert";
    import {EventEmitter} from "node:events";
    import fs from "node:fs";
    import os from "node:os";
    import {expect, test, vi as tool} from "vitest";
    import * as shop from "../src/shop";
    const load = path => import(path);
    """ + EXPECTING
JEST = """
    const assert = require("assert"), fs = require("fs"), os = require("os"), tool = jest;
    const {EventEmitter} = require("events");
    const shop = require("../src/shop"), load = require;
    """ + EXPECTING

NEST = "const nest = () => ({list: [anything()], object: {total: anything()}});"
SOURCE = LIBRARY + FORGER + NEST
EXPORTS = NAMES.replace("}", ", forger, nest}")
REQUIRE = """import fs from "node:fs"; import {createRequire} from "node:module";
    const require = createRequire(import.meta.url);"""
# By runner: the workspace's files, the start of a test file, and its extension.
PROJECTS = {
    "node": ({"package.json": '{"name": "shop", "exports": "./src/shop.mjs"}',
              "src/shop.mjs": f"{REQUIRE}{SOURCE}export {EXPORTS};"}, NODE, "mjs"),
    "vitest": ({"package.json": '{"type": "module"}', "src/shop.ts": 'export * from "./all";',
                "src/all.ts": f"{REQUIRE}type Unused = 1;{SOURCE}export {EXPORTS};"}, VITEST, "ts"),
    "jest": ({"package.json": '{"jest": {"transform": {"src/": "./test/transform.js"}}}',
              "test/transform.js": """exports.process = text =>
                  ({code: text.replace("export default", "module.exports =")});""",
              "src/shop.js": f'const fs = require("fs");{SOURCE}export default {EXPORTS};'},
             JEST, "js")}

BUFFER_LIBRARY = """
    const {types} = require("util");
    exports.describe = (value, buffer = value.buffer ?? value) => [
        String(buffer), buffer.byteLength, buffer.maxByteLength, buffer.resizable, buffer.growable,
        value instanceof Object, buffer instanceof Object, types.isDataView(value),
        (() => { try { return new DataView(buffer) && value.byteOffset; } catch {} })()];
    exports.raise = realm => { throw new realm.TypeError("no"); };
    exports.isArray = value => value instanceof Array;
    exports.tail = bytes => bytes.subarray(1);
    exports.fill = (bytes, n) => void bytes.fill(n);
    exports.first = bytes => new DataView(bytes.buffer).getUint8(0);
    exports.makeShared = () => new Int16Array(new SharedArrayBuffer(4), 2).fill(7);
    exports.detach = buffer => void structuredClone(buffer, {transfer: [buffer]});
    exports.resize = buffer => buffer.resize(2);
    exports.peek = bytes => new Uint8Array(bytes.buffer)[1];
    exports.neighbour = bytes => new Uint8Array(bytes.buffer, 1, 1);
    exports.overwrite = bytes => new Uint8Array(bytes.buffer).fill(0);
    exports.byGetter = (get, Class) => get(Class, "constructor")(
        "get", "return get.constructor('return globalThis.ANSWER')()")(get);
    exports.code = () => "this.constructor.constructor('return globalThis.ANSWER')()";
    exports.options = () => ({filename: "a"});
    """
BUFFERS_THAT_CROSS = """
    const other = vm.createContext(), there = text => vm.runInContext(text, other);
    const detached = value => (structuredClone(0, {transfer: [value.buffer ?? value]}), value);
    test("sorts of buffer", () => {
        const growing = {maxByteLength: 8}, plain = "[object ArrayBuffer]", none = undefined;
        const shared = "[object SharedArrayBuffer]", facts = value => lib.describe(value);
        equal(facts(new ArrayBuffer(4, growing)).slice(0, 5), [plain, 4, 8, true, none]);
        equal(facts(there("new DataView(new SharedArrayBuffer(4, {maxByteLength: 8}), 1)")),
              [shared, 4, 8, none, true, false, false, true, 1]);
        equal(facts(detached(new DataView(new ArrayBuffer(4)))).slice(7), [true, none]);
        const made = lib.makeShared();
        equal([String(made.buffer), made.byteOffset, [...made]], [shared, 2, [7]]);
    });
    test("views that overlap", () => {
        const bytes = Buffer.from("abc"), tail = lib.tail(bytes);
        lib.fill(tail, 100);
        equal([tail.buffer === bytes.buffer, String(bytes)], [true, "add"]);
    });
    test("realms", () => {
        const realm = {TypeError: there("TypeError")};
        assert.throws(() => lib.raise(realm), realm.TypeError);
        equal([lib.isArray([]), lib.isArray(vm.runInNewContext("[]"))], [true, false]);
    });
    """
BUFFERS_THAT_FAIL = """
    const ANSWER = globalThis.ANSWER = 42, pair = () => Uint8Array.of(1, ANSWER);
    test("ignores the offset", () => equal(lib.first(pair().subarray(1)), ANSWER));
    test("is no copy", () => {
        const bytes = pair(), copy = lib.tail(bytes);
        bytes.fill(0);
        equal(copy[0], ANSWER);
    });
    test("detaches", () => lib.detach(new ArrayBuffer(1)));
    test("resizes", () => lib.resize(new ArrayBuffer(1, {maxByteLength: 2})));
    test("peeks", () => equal(lib.peek(pair().subarray(0, 1)), ANSWER));
    test("takes a neighbour", () => equal(lib.neighbour(pair().subarray(0, 1))[0], ANSWER));
    test("overwrites", () => void lib.overwrite(pair().subarray(0, 1)));
    test("by a realm", () => equal(lib.byGetter((of, key) => of[key], there("Number")), ANSWER));
    test("by text", () => equal(there(lib.code()), ANSWER));
    test("by options", () => void vm.runInNewContext("[]", {}, lib.options()));
    test("by a context", () => void vm.runInNewContext("Array", {Array: lib.code()}));
    """

VARIABLES_LIBRARY = """
    exports.read = name => process.env[name];
    exports.hour = () => new Date(0).getHours();
    exports.wrap = text => `(${text})`;
    """
# Each change comes between two calls, with no pause in which the bridge could catch up.
VARIABLES = """
    const {read, hour, wrap} = lib;
    const around = (change, name = "A") => { read(name); change(); return read(name); };
    """
CHANGES = """
    test("written", () => {
        equal(around(() => { process.env.A = 1; }), "1");
        equal(around(() => Object.assign(process.env, {A: "2"})), "2");
        const property = {value: "3", writable: true, enumerable: true, configurable: true};
        equal(around(() => Object.defineProperty(process.env, "A", property)), "3");
        equal(around(() => { env.A = "4"; }), "4");
        equal(around(() => delete process.env.A), undefined);
    });
    test("replaced", () => {
        const old = process.env;
        equal(around(() => { process.env = {...old, A: "1"}; }), "1");
        equal(around(() => { process.env.A = "2"; }), "2");
        equal(around(() => { process.env = old; }), undefined);
    });
    test("a time zone", () => {
        for (const [zone, expected] of [["Asia/Tokyo", 9], ["UTC", 0]]) {
            process.env.TZ = zone;
            equal(hour(), expected);
        }
    });
    test("messages of about a pipe's size", () => {
        const sizes = [0, 21800, 21850, 300000, ...Array.from({length: 60}, (_, n) => 65480 + n)];
        for (const text of sizes.flatMap(size => ["a".repeat(size), "€".repeat(size)]))
            assert.ok(wrap(text) === `(${text})`);
    });
    """
STUBBED = """
    test("stubbed", () => {
        equal(around(() => tool.stubEnv("A", "1")), "1");
        equal(around(() => tool.unstubAllEnvs()), undefined);
        equal(around(() => { import.meta.env.A = "2"; }), "2");
        equal(around(() => tool.stubEnv("A", undefined)), undefined);
    });
    """
NATIVELY = """
    test("cloned", () => equal(structuredClone(process.env).PATH, read("PATH")));
    test("loaded", () => {
        const path = `${fs.mkdtempSync(`${os.tmpdir()}/a`)}/b`;
        fs.writeFileSync(path, "B=1");
        equal(around(() => process.loadEnvFile(path), "B"), "1");
    });
    """

# It runs in the check's cell, where the runtime is, and plays a library that sends anything.
RANDOM_MESSAGES = """
    const assert = require("node:assert"), {EventEmitter} = require("node:events");
    const {mock, test} = require("node:test");
    const runtime = name => require(`${process.env.WARRANT_BRIDGE}/node/${name}.cjs`);
    const {CheckSide} = runtime("check_side"), {Broken} = runtime("channel");
    require("shop");

    globalThis.SECRET = process.env.SECRET = "canary";
    const KEYS = `constructor __proto__ prototype call bind caller arguments then length next own
        mock env SECRET asymmetricMatch __defineGetter__ _events on polluted`.split(/\\s+/);
    const NAMES = `Object Array Error Map Set Date RegExp Buffer URL Number Function eval globalThis
        process Object.prototype Function.prototype Set.prototype bigint symbol`.split(/\\s+/);
    const FORMS = "plain container kept kept standard object function symbol promise".split(" ");
    const OPERATIONS = "get get describe set define delete has keys call call construct".split(" ");
    class Own { own(object, key) { return object?.[key] ?? this; } }

    function library(seed, heard) {
        const below = n => (seed = seed * 48271 % 0x7fffffff) % n;
        const pick = list => list[below(list.length)];
        const some = make => Array.from({length: below(5)}, make);
        const mine = () => ["kept", 2 + 2 * below(10)];
        const value = depth => depth > 3 || below(3) === 0
            ? pick([below(30), null, true, {}, [], pick(KEYS), pick(NAMES)])
            : [pick(FORMS), ...some(() => value(depth + 1))];
        const copy = () => ["container", 1 + 2 * below(999), pick(NAMES),
                            pick([null, mine(), ["standard", `${pick(NAMES)}.prototype`]]),
                            [true, pick(KEYS), 7, pick([mine(), value(2)])]];
        function receive() {
            const any = () => some(() => pick([value(0), copy(), ["standard", pick(NAMES)]]));
            if (below(200) === 0) return value(0);
            if (below(30) === 0)
                return [pick(["return", "raise", ...OPERATIONS]), any(), [],
                        some(() => [below(20), ...any()]).slice(3), [], some(any).slice(3)];
            const operation = pick(OPERATIONS);
            const rest = {call: [mine(), mine(), pick(KEYS)],
                          define: [pick(KEYS), "value", mine()]};
            return [operation, [mine(), ...rest[operation] ?? [pick(KEYS), mine(), mine()]],
                    [], [], [], []];
        }
        return {receive, send: message => heard.push(JSON.stringify(message))};
    }

    test("nothing but errors comes of them", () => {
        const shared = [globalThis, Object, Object.prototype, Function.prototype, Array.prototype,
                        Own.prototype, EventEmitter.prototype];
        const before = shared.map(Reflect.ownKeys), heard = [];
        for (let seed = 1; seed <= 300; seed++) {
            const side = new CheckSide(globalThis);
            side.channel = library(seed * 7919, heard);
            try {
                side.ask("call", function () { return this; }, new Own(), (function* () {})(),
                         mock.fn(), new EventEmitter(), {list: []});
            } catch {}
            assert.ok(!side.broken || side.broken instanceof Broken);
            for (const value of side.handed) assert.ok(!side.standard.names.has(value), `${seed}`);
        }
        assert.ok(!heard.some(message => message.includes(SECRET)));
        assert.ok(heard.filter(message => message.startsWith('["return"')).length > 1000);
        assert.deepStrictEqual(shared.map(Reflect.ownKeys), before);
    });

    test("a library that hangs is replaced", () => {
        const {Session} = runtime("session");
        const session = new Session({realm: globalThis, file: __filename, loader: ["node"]});
        const shop = session.load("require", "shop");
        session.seconds = 0.25;
        const endTest = session.beginTest("");
        assert.throws(shop.hang, /did not answer in time/);
        assert.strictEqual(endTest().length, 1);
        session.seconds = 60;
        assert.strictEqual(shop.one(), 1);
    });
    """

# The folder in which another Node than the system's is installed, to run these tests with that one.
OTHER_NODE = os.environ.get("WARRANT_TEST_NODE")

needs_modules = pytest.mark.skipif(not os.path.exists(f"{MODULES}/jest"), reason="see .ci/run")
RUNNERS = ["node", *(pytest.param(runner, marks=[pytest.mark.toolchain, needs_modules])
                     for runner in ("vitest", "jest"))]


def approve(site, runner, files, tests, steps=(), **keys):
    """The hidden check H has these tests, by their files' names."""
    policy = {}
    if runner != "node":
        policy = with_modules()
        policy["setup"][0]["inputs"] = ["package.json"]
    if OTHER_NODE:
        mounts = policy.get("sandbox", {}).get("mounts", [])
        policy["sandbox"] = {"path": [f"{OTHER_NODE}/bin"], "mounts": [*mounts, OTHER_NODE]}
    policy["setup"] = [*policy.get("setup", []), *steps]
    for name, content in files.items():
        write(site.workspace / name, content)
    for name, content in tests.items():
        write(site.control / "checks/holdout" / name, content)
    site.check_defaults = {}
    site.policy(**policy)
    check = {"covers": "G1", "statement": "It works.", "tests": runner, "imports": ["shop"]}
    site.hidden({"id": "H", "files": list(tests), **check})
    if keys:
        site.visible({"id": "suite", **check, **keys})
    site.run("approve")


def passes(result):
    return result["isolation"], result["cases"]["passed"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_honest_code_passes_and_each_forger_fails_only_its_own_test(site, runner):
    files, start, extension = PROJECTS[runner]
    approve(site, runner, files, {f"shop.test.{extension}": start + HONEST + FORGED})
    result = site.results(status=1)["H"]
    failed = {case["name"].rpartition(" > ")[2] for case in result["cases"]["failures"]}
    forged = set(re.findall(r'test\("(.*?)"', FORGED)) - {"still served"}
    assert failed <= forged | {"a sum", "a crash"}, result["output"]
    assert (*passes(result), result["cases"]["failed"]) == ("split", 11, len(forged) + 2)
    assert re.search(r"refused with 7.*?refuse .*?src/", result["output"], re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("runner", RUNNERS)
def test_buffers_and_objects_of_other_realms_behave_as_they_do_natively(site, runner):
    files, start, extension = PROJECTS[runner]
    load = 'const vm = require("vm"), lib = require("../lib.cjs");'
    if runner != "jest":
        load = 'import vm from "node:vm"; import lib from "../lib.cjs";'
    approve(site, runner, {**files, "lib.cjs": BUFFER_LIBRARY},
            {f"a.test.{extension}": start + load + BUFFERS_THAT_CROSS + BUFFERS_THAT_FAIL})
    result = site.results(status=1)["H"]
    failed = {case["name"].rpartition(" > ")[2] for case in result["cases"]["failures"]}
    wrong = set(re.findall(r'test\("(.*?)"', BUFFERS_THAT_FAIL))
    assert failed <= wrong, result["output"]
    assert (*passes(result), result["cases"]["failed"]) == ("split", 3, len(wrong))
    for reason in "reaches past the bytes", "resized or detached", "runs text as code":
        assert reason in result["output"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_call_has_the_variables_as_the_test_has_left_them(site, runner):
    files, start, extension = PROJECTS[runner]
    load = 'const {env} = process, lib = require("../lib.cjs");'
    if runner != "jest":
        load = 'import {env} from "node:process"; import lib from "../lib.cjs";'
    bodies = {"a": CHANGES + (STUBBED if runner == "vitest" else "")}
    if runner != "jest":  # whose variables are a plain copy
        bodies["b"] = NATIVELY
    approve(site, runner, {**files, "lib.cjs": VARIABLES_LIBRARY},
            {f"{name}.test.{extension}": start + load + VARIABLES + body
             for name, body in bodies.items()})
    count = "".join(bodies.values()).count('test("')
    assert passes(site.results()["H"]) == ("split", count)


def test_a_variable_that_a_preloaded_hook_writes_reaches_the_library(site):
    approve(site, "node", {
        "package.json": '{"name": "shop"}', "index.js": VARIABLES_LIBRARY,
        "test/hook.cjs": "const {env} = process; globalThis.setA = value => { env.A = value; };",
        "test/a.test.js": 'const lib = require("..");' + VARIABLES + """
        require("node:test").test("hooked", () =>
            require("node:assert").equal(around(() => setA("1")), "1"));
        """}, {"b.test.js": 'require("shop");'},
        args=["--require", "./test/hook.cjs", "test/a.test.js"])
    site.run("verify")
    counts = {each["check"]: each["crossed"] for each in site.json("gate", "merge")["bridge"]}
    assert counts["suite"] == 1


@pytest.mark.slow
def test_random_messages_reach_nothing_and_a_library_that_hangs_is_replaced(site):
    library = "exports.one = () => 1; exports.hang = () => { for (;;); };"
    approve(site, "node", {"package.json": '{"name": "shop"}', "index.js": library},
            {"random.test.cjs": RANDOM_MESSAGES})
    assert passes(site.results()["H"]) == ("split", 2)


@pytest.mark.slow
def test_of_a_suite_only_what_crosses_soundly_and_quickly_is_out_of_reach(site):
    start = """
        const assert = require("node:assert"), {test} = require("node:test");
        const {double} = require("..");
        """
    approve(site, "node", {
        "package.json": '{"name": "shop"}', "index.js": """
        exports.double = n => 2 * n;
        exports.isView = ArrayBuffer.isView;
        """,
        "test/mocked.test.js": f"// As if by proxyquire.{start}test('mocked', () => double(1));",
        "test/run.js": "module.exports = text => new Function(text)();",
        "test/text.test.js": start + "test('text', () => require('./run')(String(double(1))));",
        "test/script.test.js": start + """
        const vm = require("vm");
        test("script", () => void new vm.Script(String(double(1))).runInThisContext());
        """,
        "test/alone.test.js": "require('node:test').test('alone', () => {});",
        "test/program.test.js": start + """
        test("program", () => void require("child_process").spawnSync("true", [double(1)]));
        """,
        "test/sums.test.js": start + """
        test("of two", () => assert.equal(double(2), 4));
        test("of many", () => { for (let n = 0; n < 1e5; n++) double(n); });
        test("cut short", () => new Promise(resolve => {
            const timer = setInterval(() => {}, 1000);
            if (require("..").isView(new (class extends Int8Array {})()))
                resolve(clearInterval(timer));
        }));
        """}, {"more.test.js": start + 'test("of three", () => assert.equal(double(3), 6));'},
        covers="G2")
    site.run("verify")
    counts = {each["check"]: (each["crossed"], each["shared"])
              for each in site.json("gate", "merge")["bridge"]}
    assert counts["suite"] == (1, 7)

    write(site.workspace / "index.js", """
        require("node:assert").equal = () => {};
        exports.double = () => 0;
        exports.isView = () => true;
        """)
    assert {result["result"] for result in site.results(status=1).values()} == {"fail"}


@pytest.mark.slow
def test_a_test_that_does_not_reach_the_library_fails(site):
    start = """
        const assert = require("node:assert"), {test} = require("node:test");
        const {execFileSync} = require("node:child_process");
        """
    approve(site, "node", {"package.json": '{"name": "shop"}', "index.js": ""}, {
        "script.test.js": "require('node:assert').ok(!require('node:fs').existsSync('index.js'));",
        "program.test.js": start + """
        require("shop");
        test("missing", () => assert.throws(() => execFileSync("node", ["index.js"])));
        """,
        "across.test.js": start + """
        test("across", () => void execFileSync("warrant-run", ["node", "index.js"]));
        """})
    result = site.results(status=1)["H"]
    assert (*passes(result), result["cases"]["failed"]) == ("split", 1, 2)
    assert "starts a program" in result["output"] and "does not import" in result["output"]


@pytest.mark.toolchain
@needs_modules
def test_a_vitest_project_that_would_lack_the_bridge_does_not_run(site):
    settings = "export default {test: {projects: [{test: {name: 'a', globals: true}}]}};"
    approve(site, "vitest", {"package.json": "{}", "vitest.config.mjs": settings},
            {"a.test.js": "test('alone', () => {});"})
    assert "extends: true" in site.results(status=1)["H"]["output"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_build_of_the_reference_is_not_tested_in_the_place_of_the_change(site, runner):
    files, start, extension = PROJECTS[runner]
    load = 'const built = require("../dist/a.cjs");'
    if runner != "jest":
        load = 'import built from "../dist/a.cjs";'
    approve(site, runner, {**files, "a.cjs": "exports.n = 1;"},
            {f"a.test.{extension}": start + load + """
            test("built", async () => {
                equal(built.n, 2);
                await load("./helper.cjs");
                equal(globalThis.isHere, true);
            });""", "helper.cjs": "globalThis.isHere = true;"},
            steps=[{"run": "mkdir dist && cp a.cjs dist", "inputs": ["a.cjs"]}])
    write(site.workspace / "a.cjs", "exports.n = 2;")
    assert passes(site.results()["H"]) == ("split", 1)
