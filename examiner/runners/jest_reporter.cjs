// A reporter for jest.
"use strict";
const report = require("./javascript_report.cjs");

/**
 * @typedef {{ancestorTitles: string[], title: string, status: string, failureMessages: string[]}} Test
 * @typedef {object} FileResult
 * @property {string} testFilePath
 * @property {{name: string}} [displayName]
 * @property {Test[]} testResults
 * @property {unknown} [testExecError]
 * @property {string} [failureMessage]
 */

/** @type {(result: FileResult) => report.Case[]} */
function casesOf(result) {
    const place = { file: result.testFilePath, project: result.displayName && result.displayName.name };
    /** @type {report.Case[]} */
    const cases = result.testResults.map(test => ({
        ...place,
        titles: [...test.ancestorTitles, test.title],
        outcome: ["passed", "failed"].includes(test.status) ? test.status : "skipped",
        message: test.failureMessages.join("\n"),
        suitsTripwire: true,
    }));
    if (result.testExecError) {
        const outcome = cases.length === 0 ? "unbuilt" : "failed";
        cases.push({ ...place, titles: [], outcome, message: result.failureMessage });
    }
    return cases;
}

module.exports = class Reporter {
    /** @type {(_: unknown, results: {testResults: FileResult[], runExecError?: unknown}) => void} */
    onRunComplete(_, results) {
        report.write(results.testResults.flatMap(casesOf), Boolean(results.runExecError));
    }
};
