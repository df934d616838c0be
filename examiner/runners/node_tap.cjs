// The cases of a test file that prints TAP, as those for tap and tape do. `node --test` itself sees
// only such a file's status.
"use strict";

/** @typedef {{title: string, outcome: string}} Test */

const POINT = /^(not )?ok \d+(?: -)? ?(.*?)(?: # (SKIP|TODO|time=).*)?$/i;
const WEIGHTS = ["skipped", "passed", "failed"];

/** @type {(point: string[]) => string} */
function outcomeOf([, not, , directive]) {
    if (/skip|todo/i.test(directive || "")) return "skipped";
    return not ? "failed" : "passed";
}

// tap prints a point for each test. tape prints a heading for it, and a point for each assertion.
/** @type {(output: string) => {cases: Test[], isWhole: boolean}} */
exports.read = function (output) {
    /** @type {Test[]} */
    const cases = [];
    /** @type {Test | null} */
    let heading = null;
    let isWhole = false;
    for (const line of output.split(/\r?\n/)) {
        const point = POINT.exec(line);
        if (/^1\.\.\d+/.test(line)) {
            isWhole = true;
        } else if (line.startsWith("# ")) {
            const title = line.slice(2);
            heading = title.startsWith("Subtest") ? null : { title, outcome: "skipped" };
        } else if (point) {
            const test = heading || { title: point[2].replace(/\\([#\\])/g, "$1"), outcome: "skipped" };
            if (cases[cases.length - 1] !== test) cases.push(test);
            const outcome = outcomeOf(point);
            if (WEIGHTS.indexOf(outcome) > WEIGHTS.indexOf(test.outcome)) test.outcome = outcome;
        }
    }
    return { cases, isWhole };
};
