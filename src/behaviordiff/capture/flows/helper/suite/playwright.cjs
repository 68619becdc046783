// What a spec gets for `require("@playwright/test")`.
const original = require("@playwright/test");
const { test } = require("./recorder.mjs");

module.exports = Object.assign(test, { ...original, ...test, test, default: test });
