// A hidden check of bench/run: the tests of bridged_suite.py, for Node.
"use strict";
const assert = require("node:assert/strict");
const { test } = require("node:test");
const library = require("./library.cjs");

const CALLS = 20_000;
const NUMBERS = [...Array(300).keys()];

for (const number of NUMBERS)
    test(`test_values ${number}`, () => {
        assert.deepEqual(library.describe(number), { number, digits: [...String(number)] });
    });

for (const number of NUMBERS)
    test(`test_objects ${number}`, () => {
        const stack = new library.Stack();
        for (let item = 0; item < 10; item++) stack.push(item * number);
        assert.deepEqual([stack.size, stack.pop()], [10, 9 * number]);
    });

for (const number of NUMBERS)
    test(`test_callbacks ${number}`, () => {
        const largest = library.largest(NUMBERS.slice(0, 20), item => -item * (number + 1));
        assert.equal(largest, 0);
    });

test("test_a_call", () => {
    const { add } = library;
    const start = performance.now();
    for (let number = 0; number < CALLS; number++) add(number, 1);
    console.log(`seconds: ${(performance.now() - start) / 1000 / CALLS}`);
});
