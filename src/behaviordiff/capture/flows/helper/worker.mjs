// Runs one flow at a time on a page of BehaviorDiff's browser. Messages are lines of JSON on a socket of their own,
// so the script may print what it likes.
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { watchActions } from "./actions.mjs";
import { explain, sourceFinder } from "./failures.mjs";
import { forgetEvents, offerMissedEvents, rememberEvents } from "./missed.mjs";

const [packages, bundle, endpoint, descriptor] = process.argv.slice(2);
const socket = new Socket({ fd: Number(descriptor) }).on("close", () => process.exit());
const orders = createInterface({ input: socket })[Symbol.asyncIterator]();
const send = (message) => socket.write(JSON.stringify(message, (_, value) => value?.toWellFormed?.() ?? value) + "\n");
const receive = async () => JSON.parse((await orders.next()).value ?? process.exit());

const { chromium, test } = createRequire(join(packages, "package.json"))("@playwright/test");
// Page objects group their actions with this, and outside Playwright's runner it would throw.
test.step = async (_, body) => body();
const browser = await chromium.connect(endpoint);
const findSource = sourceFinder(bundle);
Error.stackTraceLimit = 50;

let loads = 0;
let watching = false;
let flow = null;
// Such as an `expect` in a dialog's handler. What finds its page closed is left over from the flow before.
for (const event of ["uncaughtException", "unhandledRejection"]) {
  process.on(event, (error) => /has been (closed|disposed)/.test(error?.message) || flow?.fail(error));
}

for (;;) {
  const order = await receive();
  try {
    send(order.marker ? await play(order) : { kind: "exports", exports: Object.keys(await load()) });
  } catch (error) {
    send({ kind: "end", error: explain(error), source: findSource(error?.stack), emitted: flow?.emitted ?? [] });
  }
  flow = null;
}

// Anew for each run, so that what a module remembers does not pass from one side to the other.
async function load() {
  const module = await import(`${pathToFileURL(bundle)}?${loads++}`);
  return Object.fromEntries(Object.entries({ ...module.default, ...module }).filter(([, value]) => typeof value === "function"));
}

async function play({ marker, name, timeoutMs, navigationTimeoutMs, secretName }) {
  let page;
  while (!(page = browser.contexts().flatMap((context) => context.pages()).find((one) => one.url() === marker))) await sleep(10);
  page.context().setDefaultTimeout(timeoutMs);
  page.context().setDefaultNavigationTimeout(navigationTimeoutMs);
  if (!watching) {
    watching = true;
    await watchActions(page, pause);
    offerMissedEvents(page);
  }
  const run = (await load())[name];
  send({ kind: "ready" });
  await receive();

  rememberEvents(page.context());
  let fail;
  const failed = new Promise((_, reject) => (fail = reject));
  const own = (flow = { context: page.context(), secretName, fail, emitted: [] });
  const emit = (value) => void own.emitted.push(JSON.stringify(value, asData) ?? "null");
  try {
    await Promise.race([failed, run(page, { emit })]);
  } finally {
    // An action that nobody awaited must not take the next order for its own answer.
    own.context = null;
    await own.paused;
  }
  return { kind: "end", emitted: own.emitted };
}

async function pause(page, stack, describe) {
  const own = flow;
  if (!own?.context || (page && page.context() !== own.context)) return;
  forgetEvents();
  own.paused = (async () => {
    send({ kind: "pause", emitted: own.emitted.splice(0) });
    await receive();
    const tab = own.context?.pages().indexOf(page) ?? -1;
    send({ kind: "action", tab, source: findSource(stack), ...(await describe(own.secretName)) });
    await receive();
    forgetEvents();
  })();
  await own.paused;
}

// JSON would turn these into null or {}, and two different values into the same.
function asData(_, value) {
  if (value instanceof Map || value instanceof Set) return [...value];
  const isLost = typeof value === "bigint" || value instanceof Error || (typeof value === "number" && !Number.isFinite(value));
  return isLost ? String(value) : value;
}
