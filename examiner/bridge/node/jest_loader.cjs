// Loads the library with jest's transforms and its map of names, in the workspace's cell.
"use strict";
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { Compiler } = require("./compiler.cjs");
const { makeLoader: makeNodeLoader } = require("./node_loader.cjs");

/** Its parts for hooks have no types. @type {any} */
const Module = require("node:module");

/** @type {(settings: string) => Promise<import("./compiler.cjs").Transform>} */
exports.startTransform = async function (settings) {
    const { config, program } = JSON.parse(settings);
    const { createScriptTransformer } = createRequire(program)("@jest/transform");
    const transformer = await createScriptTransformer(config);
    const options = { instrument: false, supportsDynamicImport: false, supportsStaticESM: false };
    return {
        transform: file =>
            transformer.transformSource(file, fs.readFileSync(file, "utf8"), options).code,
    };
};

/** @type {(mappings: [string, string | string[]][], name: string) => string[]} */
function mapName(mappings, name) {
    for (const [pattern, targets] of mappings) {
        const match = new RegExp(pattern).exec(name);
        if (match)
            return [targets].flat().map(target => target.replace(/\$(\d+)/g, (_, i) => match[i] ?? ""));
    }
    return [name];
}

// Starting the transform is what takes time, and the next test file is likely to need these.
/** @type {(compiler: Compiler, file: string) => void} */
function transformNeighbours(compiler, file) {
    const folder = path.dirname(file);
    const names = fs.readdirSync(folder).filter(name => path.extname(name) === path.extname(file));
    for (const name of names) {
        if (!compiler.isWorthAskingAhead()) return;
        try {
            compiler.ask("transform", path.join(folder, name));
        } catch {
            // Whoever needs that file is told.
        }
    }
}

/** @type {(settings: string) => import("./serve.cjs").Loader} */
exports.makeLoader = function (settings) {
    const { config } = JSON.parse(settings);
    const compiler = new Compiler(__filename, settings);
    /** @type {(pattern: string, file: string) => boolean} */
    const matches = (pattern, file) => new RegExp(pattern).test(file);
    /** @type {(file: string) => boolean} */
    const isTransformed = file =>
        config.transform.some((/** @type {string[]} */ [pattern]) => matches(pattern, file)) &&
        !config.transformIgnorePatterns.some((/** @type {string} */ pattern) => matches(pattern, file));

    const loadScript = Module._extensions[".js"];
    /** @type {(module: any, file: string) => void} */
    function load(module, file) {
        if (!isTransformed(file)) return loadScript(module, file);
        module._compile(compiler.ask("transform", file), file);
        transformNeighbours(compiler, file);
    }
    for (const extension of config.moduleFileExtensions)
        if (extension !== "json" && extension !== "node") Module._extensions[`.${extension}`] = load;

    const resolve = Module._resolveFilename;
    Module._resolveFilename = (/** @type {string} */ name, /** @type {unknown[]} */ ...rest) => {
        let failure;
        for (const target of mapName(config.moduleNameMapper, name))
            try {
                return resolve.call(Module, target, ...rest);
            } catch (error) {
                failure = error;
            }
        throw failure;
    };
    return makeNodeLoader();
};
