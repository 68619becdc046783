// Runs one flow at a time on a page of BehaviorDiff's browser.
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { announceAction, watchActions } from "./actions.mjs";
import { openChannel } from "./channel.mjs";
import { explainError, sourceFinder } from "./failures.mjs";
import { rememberEvents } from "./missed.mjs";

const [packages, bundle, endpoint, descriptor] = process.argv.slice(2);
const channel = openChannel(new Socket({ fd: Number(descriptor) }).on("end", () => process.exit()).on("close", () => process.exit()));

const { chromium, test } = createRequire(join(packages, "package.json"))("@playwright/test");
// Page objects group their actions with this, and outside Playwright's runner it would throw.
test.step = async (_, body) => body();
const browser = await chromium.connect(endpoint);
const findSource = sourceFinder(bundle);

let loads = 0;
let flow = null;
// Such as an `expect` in a dialog's handler. What finds its page closed is left over from the flow before.
for (const event of ["uncaughtException", "unhandledRejection"]) {
  process.on(event, (error) => /has been (closed|disposed)/.test(error?.message) || flow?.fail(error));
}

for (let order = await channel.receive(); ; ) {
  const answer = await handleOrder(order).catch((error) => {
    return { kind: "end", error: explainError(error), source: findSource(error?.stack), emitted: flow?.emitted ?? [] };
  });
  flow = null;
  order = await channel.ask(answer);
}

async function handleOrder(order) {
  return order.marker ? playFlow(order) : { kind: "exports", exports: Object.keys(await importFlows()) };
}

// Imports the script anew for each run, so that what a module remembers does not pass from one side to the other.
async function importFlows() {
  const module = await import(`${pathToFileURL(bundle)}?${loads++}`);
  return Object.fromEntries(Object.entries({ ...module.default, ...module }).filter(([, value]) => typeof value === "function"));
}

async function playFlow({ marker, name, timeoutMs, navigationTimeoutMs, secretName }) {
  let page;
  while (!(page = browser.contexts().flatMap((context) => context.pages()).find((one) => one.url() === marker))) await sleep(10);
  page.context().setDefaultTimeout(timeoutMs);
  page.context().setDefaultNavigationTimeout(navigationTimeoutMs);
  await watchActions(page, pauseBeforeAction);
  const run = (await importFlows())[name];
  await channel.ask({ kind: "ready" });

  rememberEvents(page.context());
  let fail;
  const failed = new Promise((_, reject) => (fail = reject));
  const own = (flow = { context: page.context(), secretName, fail, emitted: [] });
  const emit = (value) => void own.emitted.push(JSON.stringify(value, keepLossyValues) ?? "null");
  try {
    await Promise.race([failed, run(page, { emit })]);
  } finally {
    // An action that nobody awaited must not take the next order for its own answer.
    own.context = null;
    await own.paused;
  }
  return { kind: "end", emitted: own.emitted };
}

async function pauseBeforeAction(page, stack, describe) {
  const own = flow;
  if (!own?.context || (page && page.context() !== own.context)) return;
  own.paused = announceAction(channel, own.emitted.splice(0), async () => {
    const tab = own.context?.pages().indexOf(page) ?? -1;
    return { tab, source: findSource(stack), ...(await describe(own.secretName)) };
  });
  await own.paused;
}

// A replacer for the values that JSON would turn into null or {}, which would make two different values the same.
function keepLossyValues(_, value) {
  if (value instanceof Map || value instanceof Set) return [...value];
  const isLost = typeof value === "bigint" || value instanceof Error || (typeof value === "number" && !Number.isFinite(value));
  return isLost ? String(value) : value;
}
