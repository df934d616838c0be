// Runs before each test file of vitest's, ahead of the project's own setup.
import { createRequire } from "node:module";
// @ts-expect-error It is the project's.
import { afterAll, beforeEach, expect } from "vitest";

// By Node's own `require`, out of the reach of Vite and of a test's mocks.
const requireHere = createRequire(`${process.env.WARRANT_BRIDGE}/node/`);
/** @type {typeof import("./session.cjs")} */
const { Session } = requireHere("./session.cjs");
/** @type {typeof import("./stubs.cjs")} */
const { hookRequire, shareTemporaryFolder } = requireHere("./stubs.cjs");

class VitestSession extends Session {
    // `vi.spyOn` changes the stub's exports, so they are watched.
    /** @type {(exports: any, request: string) => void} */
    fillModule(exports, request) {
        const library = this.loadAfresh("import", request);
        for (const name of Object.keys(library)) {
            const first = library[name];
            const get = typeof first === "function" ? () => first : () => library[name];
            Object.defineProperty(exports, name, { get, enumerable: true, configurable: true });
            if (typeof first === "function") this.settings.watch(library, name, () => exports[name]);
        }
    }
}

const loader = ["vitest", process.env.WARRANT_VITEST_LOADER ?? ""];
const worker = Reflect.get(globalThis, "__vitest_worker__");
// vitest 1 tells `expect` the file only once its tests run.
const file = expect.getState().testPath ?? worker.filepath;
const session = new VitestSession({ realm: globalThis, file, loader });
// `vi.stubEnv` and `import.meta.env` write through this. An older vitest keeps it out of reach.
if (worker?.metaEnv) {
    const isProjects = (/** @type {string} */ setup) => !setup.endsWith("/vitest_setup.mjs");
    session.noticeVariables([[worker, "metaEnv"]], worker.config.setupFiles.filter(isProjects));
}
hookRequire(session);
shareTemporaryFolder();
beforeEach((/** @type {any} */ { task, onTestFinished }) => {
    const endTest = session.beginTest(task.name);
    onTestFinished(() => {
        const shown = task.result.state === "fail" ? task.result.errors : [];
        for (const fault of /** @type {Error[]} */ (endTest()).slice(0, 1))
            if (!shown?.some((/** @type {Error} */ error) => error.message === fault?.message))
                throw fault;
    });
});
afterAll(() => session.close());
