// What a spec gets for `import … from "@playwright/test"`.
export * from "@playwright/test";
export { test, test as default } from "./recorder.mjs";
