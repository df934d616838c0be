// What the reporters for node, vitest and jest share: writing the report that lines.h describes.
"use strict";
const fs = require("fs");
const path = require("path");

/**
 * @typedef {object} Case
 * @property {string} file
 * @property {string} [project]
 * @property {string[]} titles from the outermost inwards
 * @property {string} outcome
 * @property {string} [message]
 * @property {boolean} [suitsTripwire]
 */

const LONGEST_MESSAGE = 4000;
const TRIPWIRE_FILES = 2;
const { WARRANT_REPORT: reportPath = "", WARRANT_SCRATCH: scratch = "" } = process.env;
const folder = process.cwd();

// The reader of the report takes neither a NUL nor half a surrogate pair.
/** @type {(text: string) => string} */
function clean(text) {
    return Buffer.from(text).toString().replace(/\0/g, "?").split(folder + "/").join("");
}

/** @type {(one: Case) => object} */
function lineOf({ file, project, titles, outcome, message }) {
    const place = (project ? `${project}: ` : "") + path.relative(folder, file);
    return {
        name: clean([place, ...titles].join(" > ")),
        outcome,
        message: clean(String(message || "").slice(0, LONGEST_MESSAGE)),
    };
}

// A tripwire goes with a file that loads the code under test, and in which nothing would skip it.
/** @type {(cases: Case[]) => string[]} */
function tripwireFiles(cases) {
    const counts = new Map();
    for (const { file, outcome } of cases.filter(one => one.suitsTripwire)) {
        const count = counts.get(file) || { file, passed: 0, skipped: 0, failed: 0 };
        count[outcome]++;
        counts.set(file, count);
    }
    const ranked = [...counts.values()].filter(count => count.passed > 0);
    ranked.sort((a, b) => a.skipped - b.skipped || b.passed - a.passed || (a.file < b.file ? -1 : 1));
    const best = ranked.filter(count => count.skipped === ranked[0].skipped);
    return best.slice(0, TRIPWIRE_FILES).map(count => count.file);
}

/** @type {(cases: Case[], hasOtherFault: boolean) => void} */
exports.write = function (cases, hasOtherFault) {
    const lines = cases.map(lineOf);
    if (hasOtherFault) lines.push({ fault: true });
    lines.push({ end: true });
    fs.writeFileSync(reportPath, lines.map(line => JSON.stringify(line) + "\n").join(""));
    const files = tripwireFiles(cases).map(file => file + "\0");
    fs.writeFileSync(path.join(scratch, "tripwire-files"), files.join(""));
};
