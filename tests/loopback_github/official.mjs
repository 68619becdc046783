// Makes one call with GitHub's own clients, for scripts/check-loopback: node official.mjs METHOD ARGUMENTS_AS_JSON
import artifact from "@actions/artifact";
import * as cache from "@actions/cache";

const [method, json] = process.argv.slice(2);
const client = method in cache ? cache : artifact;
console.log(`\n${JSON.stringify((await client[method](...JSON.parse(json))) ?? null)}`);
