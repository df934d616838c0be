// jest's `testRunner`: its usual one, with a bridge for each file. It runs outside the tests' sandbox.
"use strict";
const { createRequire } = require("node:module");
const { Session } = require("./session.cjs");
const { shareTemporaryFolder } = require("./stubs.cjs");

// Where packages are not hoisted, each of jest's is found only from one that depends on it.
/** @type {(from: string, name: string) => string} */
const findFrom = (from, name) => createRequire(from).resolve(name);
const circus = ["jest-cli", "jest-config", "jest-circus/runner"].reduce(
    findFrom,
    String(process.env.WARRANT_RUNNER),
);
const runFile = require(circus);
const program = findFrom(circus, "jest-runtime");
shareTemporaryFolder();

/** @type {(session: Session) => (event: any) => void} */
function followTests(session) {
    /** @type {Map<object, () => unknown[]>} */
    const endings = new Map();
    return ({ name, test }) => {
        if (name === "test_start") endings.set(test, session.beginTest(test.name));
        if (!["test_done", "test_skip", "test_todo"].includes(name)) return;
        for (const fault of endings.get(test)?.().slice(0, 1) ?? [])
            if (!test.errors.flat().includes(fault)) test.errors.unshift(fault);
    };
}

// What belongs to jest has the type `any`, since its shape differs between versions.
/** @type {(...args: any[]) => Promise<unknown>} */
module.exports = async function (globalConfig, config, environment, runtime, file, ...rest) {
    // ts-jest cannot check a test's types without the library's source.
    for (const [, transformer, options] of config.transform)
        if (transformer.includes("/ts-jest/")) options.diagnostics = false;
    const loader = ["jest", JSON.stringify({ config, program })];
    const session = new Session({ realm: environment.global, file, loader, catchesStrays: true });
    const handleOwn = environment.handleTestEvent?.bind(environment);
    const follow = followTests(session);
    environment.handleTestEvent = (/** @type {any} */ event, /** @type {unknown} */ state) => {
        follow(event);
        return handleOwn?.(event, state);
    };
    require("./jest_resolver.cjs").use(session);
    try {
        return await (runFile.default ?? runFile)(
            globalConfig,
            config,
            environment,
            runtime,
            file,
            ...rest,
        );
    } finally {
        session.close();
    }
};
