// Makes Node's `import` ask the library. node_setup.mjs registers it.
import { once } from "node:events";
import path from "node:path";
import { MessageChannel } from "node:worker_threads";
import { isNamed, isTestsFile, pathOf, requestFor } from "./specifiers.cjs";

const SCHEME = "warrant-library:";
/** @type {import("node:worker_threads").MessagePort} */
let tests;

/** @param {typeof tests} port */
export function initialize(port) {
    tests = port;
}

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
    const importer = context.parentURL ?? "";
    const request = isTestsFile(importer) && requestFor(specifier, path.dirname(pathOf(importer)));
    if (!request) return next(specifier, context);
    const library = { url: SCHEME + encodeURIComponent(request), shortCircuit: true };
    return isNamed(specifier) ? library : Promise.resolve(next(specifier, context)).catch(() => library);
}

/** @type {import("node:module").LoadHook} */
export async function load(url, context, next) {
    if (!url.startsWith(SCHEME)) return next(url, context);
    const { port1, port2: reply } = new MessageChannel();
    tests.postMessage({ request: decodeURIComponent(url.slice(SCHEME.length)), reply }, [reply]);
    const [{ source, failure }] = await once(port1, "message");
    port1.close();
    if (failure) throw new Error(failure);
    return { format: "module", source, shortCircuit: true };
}
