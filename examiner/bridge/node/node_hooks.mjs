// Makes Node's `import` ask the library. Before version 22.15 hooks run in a thread of their own, and
// ask the tests' thread for each module. Later ones may keep that thread waiting, but have hooks in it.
import { once } from "node:events";
import Module from "node:module";
import path from "node:path";
import { MessageChannel } from "node:worker_threads";
import { isAlwaysLibrarys, isOldBuild, isTestsFile, pathOf, requestFor } from "./specifiers.cjs";

/** @typedef {import("node:worker_threads").MessagePort} Port */

const SCHEME = "warrant-library:";
/** @type {Port} */
let tests;

/** @type {(url: string) => string} */
const requestIn = url => decodeURIComponent(url.slice(SCHEME.length));

/** @type {(specifier: string, context: any, next: Function) => any} */
export function resolve(specifier, context, next) {
    const importer = context.parentURL ?? "";
    const request = isTestsFile(importer) && requestFor(specifier, path.dirname(pathOf(importer)));
    if (!request || [...context.conditions].includes("require")) return next(specifier, context);
    const library = { url: SCHEME + encodeURIComponent(request), shortCircuit: true };
    if (isAlwaysLibrarys(specifier)) return library;
    const choose = (/** @type {{url: string}} */ found) => (isOldBuild(found.url) ? library : found);
    try {
        const found = next(specifier, context);
        return found instanceof Promise ? found.then(choose, () => library) : choose(found);
    } catch {
        return library;
    }
}

/** @param {Port} port */
export function initialize(port) {
    tests = port;
}

/** @type {import("node:module").LoadHook} */
export async function load(url, context, next) {
    if (!url.startsWith(SCHEME)) return next(url, context);
    const { port1, port2: reply } = new MessageChannel();
    tests.postMessage({ request: requestIn(url), reply }, [reply]);
    const [{ source, failure }] = await once(port1, "message");
    port1.close();
    if (failure) throw new Error(failure);
    return { format: "module", source, shortCircuit: true };
}

/** @param {(request: string) => string} sourceOf */
function hookInThread(sourceOf) {
    const { port1, port2: port } = new MessageChannel();
    port1.on("message", ({ request, reply }) => {
        try {
            reply.postMessage({ source: sourceOf(request) });
        } catch (error) {
            reply.postMessage({ failure: String(/** @type {Error} */ (error)?.stack ?? error) });
        }
    });
    port1.unref();
    Module.register(import.meta.url, { data: port, transferList: [port] });
}

/** @param {(request: string) => string} sourceOf */
export function hookImport(sourceOf) {
    const registerHooks = Reflect.get(Module, "registerHooks");
    if (!registerHooks) return hookInThread(sourceOf);
    /** @type {(url: string, context: object, next: Function) => object} */
    const loadHere = (url, context, next) => {
        if (!url.startsWith(SCHEME)) return next(url, context);
        return { format: "module", source: sourceOf(requestIn(url)), shortCircuit: true };
    };
    registerHooks({ resolve, load: loadHere });
}
