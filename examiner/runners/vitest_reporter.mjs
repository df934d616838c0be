// A reporter for vitest, from version 1 on.
import { createRequire } from "node:module";

// What belongs to vitest has the type `any`, since its shape differs between versions.
/** @typedef {import("./javascript_report.cjs").Case} Case */

/** @type {typeof import("./javascript_report.cjs")} */
const report = createRequire(`${process.env.WARRANT_TOOLS}/`)("./javascript_report.cjs");

// A test is left in the state "run" if its process has ended.
/** @type {Record<string, string>} */
const OUTCOMES = { pass: "passed", fail: "failed", run: "failed" };

/** @type {(errors?: Error[]) => string} */
function messageOf(errors = []) {
    return errors.map(error => error.stack || error.message || String(error)).join("\n");
}

/** @type {(cases: Case[], file: any, task: any, titles: string[]) => unknown} */
function addCases(cases, file, task, titles) {
    const { state, errors } = task.result ?? {};
    /** @type {(outcome: string, suitsTripwire: boolean) => unknown} */
    const add = (outcome, suitsTripwire) =>
        cases.push({ file: file.filepath, project: file.projectName, titles, outcome,
                     message: messageOf(errors), suitsTripwire });
    if (!task.tasks) return add(OUTCOMES[state] ?? "skipped", !file.meta?.typecheck);
    for (const inner of task.tasks) addCases(cases, file, inner, [...titles, inner.name]);
    // A file or a group is no test, but it can fail to load, and a hook of its own can fail.
    if (state === "fail" && errors?.length > 0)
        add(task === file && task.tasks.length === 0 ? "unbuilt" : "failed", false);
}

export default class Reporter {
    /** @param {any} vitest */
    onInit(vitest) {
        this.vitest = vitest;
        // Otherwise a failed test would hide that a limit on coverage is missed.
        vitest.config.coverage.reportOnFailure = true;
    }

    onTestRunEnd() {
        const { config, state } = this.vitest;
        /** @type {Case[]} */
        const cases = [];
        for (const file of state.getFiles()) addCases(cases, file, file, []);
        // Checking types is slow, so a tripwire goes with such tests only if there are no others.
        if (!cases.some(one => one.suitsTripwire && one.outcome === "passed"))
            for (const one of cases) one.suitsTripwire = one.outcome === "passed";
        const hasStrayErrors = state.getUnhandledErrors().length > 0;
        report.write(cases, hasStrayErrors && !config.dangerouslyIgnoreUnhandledErrors);
    }

    // Its name before version 3.
    onFinished() {
        this.onTestRunEnd();
    }
}
