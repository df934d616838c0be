// jest's `resolver`. For a module of the library's it writes a stub, and gives that file's path.
"use strict";
const { createHash } = require("node:crypto");
const { existsSync, mkdirSync, renameSync, writeFileSync } = require("node:fs");
const { isAlwaysLibrarys, isOldBuild, isTestsFile, requestFor } = require("./specifiers.cjs");
const { SESSION_SOURCE, moduleSource } = require("./stubs.cjs");

// jest does not transform what is in a folder of this name.
const STUBS = `${process.env.WARRANT_SCRATCH}/node_modules`;
/** @type {import("./session.cjs").Session | undefined} */
let session;

/** @type {(request: string, isModule: boolean, open: import("./session.cjs").Session) => string} */
function writeStub(request, isModule, open) {
    const digest = createHash("sha256").update(request).digest("hex");
    const file = `${STUBS}/${digest}.${isModule ? "mjs" : "cjs"}`;
    if (existsSync(file)) return file;
    const script = `module.exports = ${SESSION_SOURCE}.loadAfresh("require", ${JSON.stringify(request)});`;
    mkdirSync(STUBS, { recursive: true });
    writeFileSync(`${file}.${process.pid}`, isModule ? moduleSource(open, request) : script);
    renameSync(`${file}.${process.pid}`, file);
    return file;
}

/**
 * @param {string} name
 * @param {{basedir: string, conditions?: string[], defaultResolver: Function}} options
 */
function resolve(name, options) {
    const resolveHere = () => options.defaultResolver(name, options);
    const request = isTestsFile(options.basedir) && requestFor(name, options.basedir);
    // Outside a test file, jest is looking for its own parts.
    if (!request || !session || session.isClosed) return resolveHere();
    try {
        const found = !isAlwaysLibrarys(name) && resolveHere();
        if (found && !isOldBuild(found)) return found;
    } catch {
        // The test side does not have it.
    }
    return writeStub(request, options.conditions?.includes("import") ?? false, session);
}

/** @param {typeof session} current */
resolve.use = current => void (session = current);
module.exports = resolve;
