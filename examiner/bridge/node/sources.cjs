// What the text of a test file, or of a helper that it imports, shows that cannot cross.
"use strict";
const { readFileSync, statSync } = require("node:fs");
const path = require("node:path");

const MOCKING_CALLS = "mock|doMock|setMock|unstable_mockModule|module";
const RUNS_TEXT = "the test runs text as code, which the library may have written";
const OBSTACLES = [
    {
        pattern: RegExp(`\\b(vi|vitest|jest|mock)\\s*\\.(${MOCKING_CALLS})\\(|proxyquire|esmock`),
        reason: "the library would not see a module that a test mocks",
    },
    {
        pattern: /(?<![\w$.])((globalThis|global|window)\.)?(eval[()]|Function\()|["'](node:)?vm["']/,
        reason: RUNS_TEXT,
    },
];
// The uses of `vm` that realms.cjs checks as they run.
const REALM_CALL = "(createContext|runInContext|runInNewContext)";
const REALM_NAMES = `(\\bvm|\\{(\\s*${REALM_CALL},?)+\\s*\\})`;
const REALM_USES = RegExp(
    `${REALM_NAMES}\\s*(from |= require\\()["'](node:)?vm["']|\\bvm\\.${REALM_CALL}\\(`,
    "g",
);
// These cannot copy a proxy of `process.env`, or write variables past it.
const PAST_A_PROXY = /structuredClone|serialize\(|postMessage|worker_threads|loadEnvFile/;
const RELATIVE_IMPORTS = /\b(?:from|import|require)[\s(]*["'](\.[^"'\n]*)["']/g;
const EXTENSIONS = [".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"];

// The test side's scripts that an import may mean.
/** @type {(specifier: string, importer: string) => string[]} */
function scriptsFor(specifier, importer) {
    const place = path.resolve(path.dirname(importer), specifier);
    // TypeScript imports "a.ts" as "a.js".
    const stems = [place.replace(/\.[cm]?[jt]sx?$/, ""), `${place}/index`];
    return stems.flatMap(stem => EXTENSIONS.map(extension => stem + extension)).filter(isFile);
}

/** @param {string} file */
function isFile(file) {
    try {
        return statSync(file).isFile();
    } catch {
        return false;
    }
}

/** With that of its helpers. @param {string} testFile */
function textOf(testFile) {
    const files = new Set([testFile]);
    const texts = [];
    for (const file of files) {
        const text = readFileSync(file, "utf8");
        texts.push(text);
        for (const [, specifier] of text.matchAll(RELATIVE_IMPORTS))
            for (const script of scriptsFor(specifier, file)) files.add(script);
    }
    return texts.join("\n");
}

/** @param {string} testFile */
exports.readSources = function (testFile) {
    const text = textOf(testFile);
    const rest = text.replace(REALM_USES, "");
    const makesRealms = rest !== text;
    const obstacle =
        makesRealms && /\bvm\b/.test(rest)
            ? RUNS_TEXT
            : OBSTACLES.find(({ pattern }) => pattern.test(rest))?.reason;
    return { obstacle, makesRealms, needsNodesVariables: PAST_A_PROXY.test(text) };
};

exports.RUNS_TEXT = RUNS_TEXT;
