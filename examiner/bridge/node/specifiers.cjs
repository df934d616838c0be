// Which imports are the library's, on the check's side.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const FOLDER = process.cwd();
const WORKSPACE = process.env.WARRANT_WORKSPACE ?? FOLDER;
const SHARED = process.env.WARRANT_SHARED;

// One of the files that the check is given, if it is there.
/** @type {(name: string) => string | undefined} */
function readTool(name) {
    const file = `${process.env.WARRANT_TOOLS}/${name}`;
    return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

const IMPORTS = (readTool("imports") ?? "").split("\n").filter(Boolean);
const TEST_SIDE = new Set(
    (readTool("test_side") ?? "").split("\0").map(file => path.resolve(WORKSPACE, file)),
);

/** @type {(place: string) => string} */
const pathOf = place => (place.startsWith("file:") ? fileURLToPath(place) : place);

// The runner may itself depend on a package of the library's name, and must get the real one.
/** @param {string} place */
function isTestsFile(place) {
    const file = `${pathOf(place)}/`;
    return file.startsWith(`${WORKSPACE}/`) && !file.includes("/node_modules/");
}

// Whether setup has made it from the reference. A test that loaded it would run the old code.
/** @param {string} place */
function isOldBuild(place) {
    return isTestsFile(place) && !TEST_SIDE.has(pathOf(place));
}

// Whether it is the library's even if the test side has it.
/** @param {string} specifier */
function isAlwaysLibrarys(specifier) {
    // The library may have written what is in the shared folder.
    if (SHARED && pathOf(specifier).startsWith(`${SHARED}/`)) return true;
    return IMPORTS.some(name => specifier === name || specifier.startsWith(`${name}/`));
}

// What to ask the workspace for, if the test side does not have it. That is the same from any
// file, so the library does not learn which test is asking.
/** @type {(specifier: string, folder: string) => string | undefined} */
function requestFor(specifier, folder) {
    if (isAlwaysLibrarys(specifier) || specifier.startsWith("#")) return pathOf(specifier);
    if (!/^(\.\.?(\/|$)|\/|file:)/.test(specifier)) return undefined;
    const file = path.resolve(folder, pathOf(specifier));
    return isTestsFile(file) ? `./${path.relative(FOLDER, file)}` : undefined;
}

module.exports = { FOLDER, isAlwaysLibrarys, isOldBuild, isTestsFile, pathOf, readTool, requestFor };
