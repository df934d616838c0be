// Keeps copies alike. Each side remembers the items that a container had when it last crossed, and
// every message brings those that have changed since.
"use strict";
const { KINDS } = require("./copies.cjs");

// Each message looks at all that are watched. An older one is looked at when it next crosses.
const MOST_WATCHED = 64;

/** @typedef {{kind: import("./copies.cjs").Kind, items: any[], round: number}} Known */

class Containers {
    /** @type {Map<unknown, Known>} */
    known = new Map();
    /** The oldest first. @type {Map<unknown, Known>} */
    watched = new Map();
    round = 0;
    itemsCompared = 0;

    /** Returns its items. @type {(container: object, kindName: string) => any[]} */
    add(container, kindName) {
        const kind = /** @type {Known["kind"]} */ (KINDS.get(kindName));
        const known = { kind, items: kind.items(container), round: this.round };
        this.known.set(container, known);
        this.watched.set(container, known);
        return known.items;
    }

    // With all that it contains, since the other side can now reach those.
    /** @param {unknown} value */
    watch(value) {
        for (const waiting = [value]; waiting.length > 0;) {
            const container = waiting.pop();
            const known = this.known.get(container);
            if (!known || known.round === this.round) continue;
            known.round = this.round;
            this.watched.delete(container);
            this.watched.set(container, known);
            for (const item of known.items) if (typeof item === "object") waiting.push(item);
        }
    }

    /** When a call begins that is not part of another. */
    dropOldest() {
        this.round++;
        for (const container of this.watched.keys()) {
            if (this.watched.size <= MOST_WATCHED) break;
            this.watched.delete(container);
        }
    }

    /** @type {(container: unknown, items: any[]) => void} */
    fill(container, items) {
        const known = this.known.get(container);
        if (!known) throw new TypeError("what has changed is no container");
        known.kind.fill(container, items);
        known.items = known.kind.items(container);
    }

    // Those that are watched while the caller works on one are visited too.
    /** @returns {Generator<[unknown, any[]]>} */
    *takeChanges() {
        for (const [container, known] of this.watched) {
            const items = known.kind.items(container);
            const old = known.items;
            this.itemsCompared += items.length;
            if (items.length === old.length && items.every((item, i) => Object.is(item, old[i])))
                continue;
            known.items = items;
            yield [container, items];
        }
    }
}

module.exports = { Containers };
