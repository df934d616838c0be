// jest's `testRunner`: its usual one, with a bridge for each file. It runs outside the tests' sandbox.
"use strict";
const { createRequire } = require("node:module");
const { Session } = require("./session.cjs");
const { shareTemporaryFolder } = require("./stubs.cjs");

const program = /** @type {string} */ (require.main?.filename);
const runFile = createRequire(createRequire(program).resolve("jest-config"))("jest-circus/runner");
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
/** @type {(globalConfig: any, config: any, environment: any, runtime: any, file: string, ...rest: any[]) => Promise<unknown>} */
module.exports = async function (globalConfig, config, environment, runtime, file, ...rest) {
    const loader = ["jest", JSON.stringify({ config, program: createRequire(program).resolve("jest-config") })];
    const session = new Session({ realm: environment.global, file, loader, catchesStrays: true });
    const handleOwn = environment.handleTestEvent?.bind(environment);
    const follow = followTests(session);
    environment.handleTestEvent = (/** @type {any} */ event, /** @type {unknown} */ state) => {
        follow(event);
        return handleOwn?.(event, state);
    };
    require("./jest_resolver.cjs").use(session);
    try {
        return await (runFile.default ?? runFile)(globalConfig, config, environment, runtime, file, ...rest);
    } finally {
        session.close();
    }
};
