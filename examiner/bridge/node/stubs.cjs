// What stands in the place of the library's modules, on the check's side.
"use strict";
const path = require("node:path");
const { callerOf } = require("./origins.cjs");
const { isAlwaysLibrarys, isOldBuild, isTestsFile, requestFor } = require("./specifiers.cjs");

/** Its parts for hooks have no types. @type {any} */
const Module = require("node:module");

/** @typedef {import("./session.cjs").Session} Session */

const SESSION_SOURCE = 'globalThis[Symbol.for("warrant.bridge")]';

// An ES module must list its exports. Their names are the library's, so they are only ever quoted.
/** @type {(session: Session, request: string) => string} */
function moduleSource(session, request) {
    const names = Object.keys(session.load("import", request)).map(name => JSON.stringify(name));
    return [
        `const library = ${SESSION_SOURCE}.load("import", ${JSON.stringify(request)});`,
        ...names.map(
            (name, i) => `const value${i} = library[${name}]; export { value${i} as ${name} };`,
        ),
    ].join("\n");
}

/** Makes Node's own `require` ask the library. @param {Session} session */
function hookRequire(session) {
    const load = Module._load;
    /** @type {(name: string, parent: any) => boolean} */
    const isPresent = (name, parent) => {
        try {
            return !isOldBuild(Module._resolveFilename(name, parent));
        } catch {
            return false;
        }
    };
    Module._load = (
        /** @type {string} */ name,
        /** @type {any} */ parent,
        /** @type {unknown[]} */ ...rest
    ) => {
        const importer = parent?.filename;
        const request = importer && isTestsFile(importer) && requestFor(name, path.dirname(importer));
        if (request && (isAlwaysLibrarys(name) || !isPresent(name, parent)))
            return session.load("require", request);
        return load.call(Module, name, parent, ...rest);
    };
}

// The library must find the files that a test makes for it. The runner's own, which hold the tests'
// text, must stay where it cannot.
function shareTemporaryFolder() {
    const os = require("node:os");
    const { tmpdir } = os;
    os.tmpdir = function callersFolder() {
        return (isTestsFile(callerOf(callersFolder)) && process.env.WARRANT_SHARED) || tmpdir();
    };
    Module.syncBuiltinESMExports();
}

module.exports = { SESSION_SOURCE, hookRequire, moduleSource, shareTemporaryFolder };
