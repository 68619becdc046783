// What a spec gets for `require("@playwright/test")`.
const original = require("@playwright/test");
const { mergeTests, test } = require("./recorder.mjs");

module.exports = Object.assign(test, { ...original, ...test, mergeTests, test, default: test });
