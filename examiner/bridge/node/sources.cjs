// What the text of a test file, or of a helper that it imports, shows that cannot cross.
"use strict";
const { readFileSync, statSync } = require("node:fs");
const path = require("node:path");

const MOCKING_CALLS = "mock|doMock|setMock|unstable_mockModule|module";
const OBSTACLES = [
    {
        pattern: RegExp(`\\b(vi|vitest|jest|mock)\\s*\\.(${MOCKING_CALLS})\\(|proxyquire|esmock`),
        reason: "the library would not see a module that a test mocks",
    },
    {
        pattern: /(?<![\w$.])((globalThis|global|window)\.)?(eval[()]|Function\()|["'](node:)?vm["']/,
        reason: "the test runs text as code, which the library may have written",
    },
];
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

/** @type {(testFile: string) => string | undefined} */
exports.findObstacle = function (testFile) {
    const files = new Set([testFile]);
    for (const file of files) {
        const text = readFileSync(file, "utf8");
        const obstacle = OBSTACLES.find(({ pattern }) => pattern.test(text));
        if (obstacle) return obstacle.reason;
        for (const [, specifier] of text.matchAll(RELATIVE_IMPORTS))
            for (const script of scriptsFor(specifier, file)) files.add(script);
    }
    return undefined;
};
