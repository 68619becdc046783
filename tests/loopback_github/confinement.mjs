// The build command of scripts/check-image's fork. It fails if the image lets it reach what belongs to the runner.
import assert from "node:assert";
import fs from "node:fs";

assert.notEqual(process.getuid(), 0);
assert.equal(process.env.API_BASE, "kept");
assert.deepEqual(Object.keys(process.env).filter((name) => /^(INPUT|ACTIONS)_/.test(name)), []);

let action = process.pid;
while (fs.statSync(`/proc/${action}`).uid !== 0) {
  action = fs.readFileSync(`/proc/${action}/status`, "utf8").match(/^PPid:\s+(\d+)/m)[1];
}
for (const path of [
  `/proc/${action}/environ`,
  "/github/workspace/.git/config",
  "/github/file_commands/output",
  "/github/runner_temp",
  "/var/run/docker.sock",
]) {
  assert.throws(() => fs.accessSync(path, fs.constants.R_OK), { code: "EACCES" }, path);
}
assert.throws(() => fs.accessSync("/opt/python/lib", fs.constants.W_OK), { code: "EACCES" });

console.log(`confined under Node ${process.version}`);
