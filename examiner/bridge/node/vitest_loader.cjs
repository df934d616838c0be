// Loads the library with the project's Vite, in the workspace's cell.
"use strict";
const { createRequire, isBuiltin } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { Compiler } = require("./compiler.cjs");
const { FOLDER, IMPORTER, makeLoader: makeNodeLoader, withoutOwnName } = require("./node_loader.cjs");

/** @type {(settings: string) => Promise<import("./compiler.cjs").Transform>} */
exports.startTransform = async function (settings) {
    const { configFile = false, program } = JSON.parse(settings);
    const manifest = createRequire(program).resolve("vite/package.json");
    const vite = await import(pathToFileURL(path.resolve(manifest, "../dist/node/index.js")).href);
    const server = await vite.createServer({
        configFile,
        mode: "test",
        logLevel: "silent",
        server: {
            middlewareMode: true,
            hmr: false,
            ws: false,
            watch: null,
            preTransformRequests: false,
        },
        optimizeDeps: { noDiscovery: true, include: [] },
        plugins: [
            {
                name: "alias",
                config: (/** @type {any} */ config) => ({ resolve: { alias: config.test?.alias } }),
            },
        ],
    });
    return {
        resolve: async (name, importer) =>
            (await server.pluginContainer.resolveId(name, importer, { ssr: true }))?.id,
        async transform(id) {
            const { code, map } = await server.transformRequest(id, { ssr: true });
            const placed = JSON.stringify({ ...map, sources: [id], sourceRoot: "" });
            return { code, map: map?.version ? Buffer.from(placed).toString("base64") : "" };
        },
    };
};

/** @type {(exports: object, name: string, get: () => unknown) => void} */
function addExport(exports, name, get) {
    Object.defineProperty(exports, name, { get, enumerable: true, configurable: true });
}

// As vitest does, it offers all that a CommonJS package has by name.
/** @type {(id: string) => Promise<object>} */
async function importPackage(id) {
    const module = await import(path.isAbsolute(id) ? pathToFileURL(id).href : id);
    const inner = module.default;
    if (isBuiltin(id) || Object(inner) !== inner) return module;
    return new Proxy(
        {},
        {
            get: (_, key) =>
                key === "default" && inner.__esModule ? inner.default : (module[key] ?? inner[key]),
            ownKeys: () => Object.keys(module),
            getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
        },
    );
}

class Modules {
    /** @type {Map<string, {exports: any, imports: Set<string>, done?: Promise<unknown>}>} */
    known = new Map();

    /** @param {string} settings */
    constructor(settings) {
        this.compiler = new Compiler(__filename, settings);
    }

    /** @type {(name: string, importer: string) => Promise<object>} */
    async import(name, importer) {
        if (isBuiltin(name)) return importPackage(name);
        const id = this.compiler.ask("resolve", name, importer);
        if (!id) throw new Error(`Cannot find module '${name}' imported from ${importer}`);
        if (/\/node_modules\/.*\.[cm]?js$/.test(id)) return importPackage(id);
        const module = this.known.get(id) ?? { exports: Object.create(null), imports: new Set() };
        this.known.get(importer)?.imports.add(id);
        if (!this.known.has(id)) {
            this.known.set(id, module);
            await (module.done = Promise.resolve().then(() => this.run(id, module.exports)));
        } else if (!this.leadsTo(id, importer)) {
            await module.done;
        }
        return module.exports;
    }

    // In a cycle, a module cannot wait for its import to finish.
    /** @type {(from: string, to: string) => boolean} */
    leadsTo(from, to) {
        const reached = new Set([from]);
        for (const id of reached)
            for (const next of this.known.get(id)?.imports ?? []) reached.add(next);
        return reached.has(to);
    }

    /** @type {(id: string, exports: any) => Promise<void>} */
    async run(id, exports) {
        const { code, map } = this.compiler.ask("transform", id);
        const file = path.resolve(FOLDER, id.replace(/^\0|\?.*/g, ""));
        const untouched = {};
        const commonModule = { exports: untouched };
        /** @type {(other: any) => void} */
        const exportAll = other => {
            for (const name of Object.keys(Object(other)))
                if (name !== "default" && !(name in exports))
                    addExport(exports, name, () => other[name]);
        };
        // Vite writes the paths of the project's files from its root.
        const load = (/** @type {string} */ name) => this.import(name.replace(/^\/@(id\/|fs)/, ""), id);
        const meta = {
            url: pathToFileURL(file).href,
            filename: file,
            dirname: path.dirname(file),
            env: process.env,
        };
        const scope = {
            __vite_ssr_exports__: Object.defineProperty(exports, Symbol.toStringTag, {
                value: "Module",
            }),
            __vite_ssr_exportName__: addExport.bind(null, exports),
            __vite_ssr_exportAll__: exportAll,
            __vite_ssr_import__: load,
            __vite_ssr_dynamic_import__: load,
            __vite_ssr_import_meta__: meta,
            module: commonModule,
            exports: untouched,
            require: createRequire(file),
            __filename: file,
            __dirname: meta.dirname,
        };
        // In pieces, or Node would take these for this file's own.
        const comments = [
            `sourceURL=${meta.url}`,
            `sourceMappingURL=data:application/json;base64,${map}`,
        ];
        const body = `"use strict"; async (${Object.keys(scope)}) => {{${code}\n}}`;
        const source = [body, ...comments].join("\n//# ");
        await (0, eval)(source)(...Object.values(scope));
        if (commonModule.exports === untouched && Object.keys(untouched).length === 0) return;
        addExport(exports, "default", () => commonModule.exports);
        exportAll(commonModule.exports);
    }
}

/** @type {(settings: string) => import("./serve.cjs").Loader} */
exports.makeLoader = function (settings) {
    const modules = new Modules(settings);
    return {
        ...makeNodeLoader(),
        import: request => modules.import(withoutOwnName(request), IMPORTER),
        reset: () => modules.known.clear(),
    };
};
