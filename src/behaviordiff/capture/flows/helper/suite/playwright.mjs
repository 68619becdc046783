// What a spec gets for `import … from "@playwright/test"`.
export * from "@playwright/test";
export { mergeTests, test, test as default } from "./recorder.mjs";
