// vitest's settings: the project's own, and a plugin that puts stubs in the place of the library.
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";

const {
    WARRANT_BRIDGE: bridge,
    WARRANT_RUNNER: program = "",
    WARRANT_VITEST_CONFIG: named,
} = process.env;
// Vite bundles this file and runs it from another folder.
const requireHere = createRequire(`${bridge}/node/`);
/** @type {typeof import("./specifiers.cjs")} */
const { isAlwaysLibrarys, isOldBuild, isTestsFile, requestFor } = requireHere("./specifiers.cjs");
/** @type {typeof import("./stubs.cjs")} */
const { SESSION_SOURCE } = requireHere("./stubs.cjs");

const PREFIX = "\0warrant-library:";
const NAMES = ["vitest", "vite"].flatMap(tool =>
    ["ts", "mts", "cts", "js", "mjs", "cjs"].map(end => `${tool}.config.${end}`),
);

// What belongs to Vite has the type `any`, since its shape differs between versions.
const plugin = {
    name: "warrant-bridge",
    enforce: "pre",

    /** @this {any} @param {string} name @param {string | undefined} importer @param {object} options */
    async resolveId(name, importer, options) {
        if (name.startsWith(PREFIX)) return name;
        const request = importer && isTestsFile(importer) && requestFor(name, path.dirname(importer));
        if (!request) return null;
        const library = PREFIX + Buffer.from(request).toString("hex");
        if (isAlwaysLibrarys(name)) return library;
        const found = await this.resolve(name, importer, { ...options, skipSelf: true }).catch(
            () => null,
        );
        return found && !isOldBuild(found.id.split("?")[0]) ? found : library;
    },

    /** @param {string} id */
    load(id) {
        if (!id.startsWith(PREFIX)) return null;
        const request = JSON.stringify(Buffer.from(id.slice(PREFIX.length), "hex").toString());
        return `${SESSION_SOURCE}.fillModule(__vite_ssr_exports__, ${request});`;
    },
};

// A project with settings of its own would run without the plugin, on any installed copy of the library.
/** @param {any} test */
function checkProjects(test) {
    const projects = [test?.projects ?? test?.workspace ?? []].flat();
    const hasListFile = readdirSync(".").some(name => /^vitest\.(workspace|projects)\./.test(name));
    if (hasListFile || projects.some(project => project.extends !== true))
        throw new Error("the bridge: each of vitest's projects must be inline, with `extends: true`");
}

/** @param {object} environment */
export default async function (environment) {
    const manifest = createRequire(program).resolve("vite/package.json");
    const vite = await import(pathToFileURL(path.resolve(manifest, "../dist/node/index.js")).href);
    const found = named || NAMES.find(name => existsSync(name));
    const configFile = found && path.resolve(found);
    const own = configFile ? (await vite.loadConfigFromFile(environment, configFile)).config : {};
    checkProjects(own.test);
    const setupFiles = [`${bridge}/node/vitest_setup.mjs`, ...[own.test?.setupFiles ?? []].flat()];
    process.env.WARRANT_VITEST_LOADER = JSON.stringify({ configFile, program });
    // A bridge lasts for one file, and so must the modules that hold its handles.
    const test = { ...own.test, setupFiles, isolate: true };
    return { ...own, test, plugins: [plugin, ...(own.plugins ?? [])] };
}
