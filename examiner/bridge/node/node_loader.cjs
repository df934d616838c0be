// Loads the library as Node does, in the workspace's cell.
"use strict";
const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");

const FOLDER = process.cwd();
const IMPORTER = path.join(FOLDER, "package.json");
const requireHere = createRequire(IMPORTER);

// Node lets a package import itself by name only if it has `exports`.
/** @type {(request: string) => string} */
function withoutOwnName(request) {
    try {
        const { name, exports } = requireHere(IMPORTER);
        if (exports || !`${request}/`.startsWith(`${name}/`)) return request;
        return requireHere.resolve(`.${request.slice(name.length) || "/"}`);
    } catch {
        return request;
    }
}

/** @type {(request: string) => Promise<any>} */
function importHere(request) {
    const file = path.resolve(FOLDER, request);
    if (/^[./]/.test(request)) return import(pathToFileURL(file).href);
    // A name is looked up from the importing file's folder, which must be the project's.
    const importModuleDynamically = vm.constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
    const { emitWarning } = process;
    process.emitWarning = () => {};
    const imported = vm.runInThisContext("name => import(name)", {
        filename: IMPORTER,
        importModuleDynamically,
    })(request);
    process.emitWarning = emitWarning;
    return imported;
}

/** @returns {import("./serve.cjs").Loader} */
function makeLoader() {
    return {
        import: request => importHere(withoutOwnName(request)),
        require: request => requireHere(withoutOwnName(request)),
        reset() {
            for (const file of Object.keys(require.cache))
                if (!file.startsWith(__dirname)) delete require.cache[file];
        },
    };
}

module.exports = { FOLDER, IMPORTER, makeLoader, withoutOwnName };
