// Gives the runner our browser, and makes each action of a test a step. Each browser context has a socket of its own,
// on which every message answers one from BehaviorDiff.
import { createRequire } from "node:module";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { watchActions } from "../actions.mjs";
import { ownLine } from "../failures.mjs";
import { forgetEvents, offerMissedEvents, rememberEvents } from "../missed.mjs";
import { withoutFocus } from "./focus.mjs";
import { reseed, seedRandomness } from "./seeding.mjs";

const { packages, endpoint, socketPath, baseURL, proxy, seed, secretName } = JSON.parse(process.env.BEHAVIORDIFF_SUITE);
const { chromium, firefox, webkit, mergeTests: merge, test: plain } = createRequire(import.meta.url)("@playwright/test");
const LONGEST_PAUSE_MS = 600_000;

const channels = new WeakMap();
let running = null;
let watching = false;
Error.stackTraceLimit = 50;
reseed(seed);
seedRandomness(packages);

export const mergeTests = (...tests) => withoutFocus(merge(...tests));
export const test = withoutFocus(plain).extend({
  _behaviordiff: [
    async ({}, use, info) => {
      reseed(`${seed} ${info.testId}`);
      running = { info, contexts: new Set(), ended: new Set(), latest: null };
      await use();
      for (const context of running.contexts) await end(context);
      running = null;
    },
    { auto: true, box: true, timeout: 0 },
  ],
});

for (const type of [chromium, firefox, webkit]) {
  type.launch = async () => {
    const browser = await chromium.connect(endpoint);
    const newContext = browser.newContext.bind(browser);
    browser.newContext = async (options) => {
      const own = options?.baseURL ? { baseURL: onOurOrigin(options.baseURL) } : running ? {} : { baseURL };
      return observed(await newContext({ ...options, ...own, proxy: { server: proxy } }));
    };
    return browser;
  };
}

function onOurOrigin(url) {
  const theirs = process.env.BEHAVIORDIFF_SUITE_ORIGINS.split(" ").find((origin) => URL.canParse(url) && new URL(url).origin === origin);
  return theirs ? new URL(baseURL).origin + new URL(url).href.slice(theirs.length) : url;
}

function observed(context) {
  const [newPage, close] = [context.newPage.bind(context), context.close.bind(context)];
  context.newPage = async () => {
    const page = await newPage();
    if (!channels.has(context)) await offTheClock(() => introduce(page));
    return page;
  };
  context.close = async (options) => {
    await end(context);
    channels.get(context)?.close();
    return close(options);
  };
  return context;
}

async function introduce(page) {
  const socket = connect(socketPath).on("error", () => process.exit(1));
  const orders = createInterface({ input: socket })[Symbol.asyncIterator]();
  const say = async (message) => {
    socket.write(JSON.stringify(message, (_, value) => value?.toWellFormed?.() ?? value) + "\n");
    await orders.next();
  };
  const marker = `about:blank#${process.pid}-${process.hrtime.bigint()}`;
  await page.goto(marker);
  await orders.next();
  await say({ kind: "ready", marker });
  await page.goto("about:blank");
  if (!watching) {
    watching = true;
    const prototype = Object.getPrototypeOf(page);
    const { goto } = prototype;
    prototype.goto = function (url, options) {
      return goto.call(this, onOurOrigin(url), options);
    };
    await watchActions(page, pause);
    offerMissedEvents(page);
  }
  rememberEvents(page.context());
  channels.set(page.context(), { say, close: () => socket.end() });
}

// A test has a list of steps for each context that it acts in, such as one for each of two users.
async function pause(page, stack, describe) {
  const own = running;
  const context = page?.context() ?? own?.latest;
  const channel = context && channels.get(context);
  if (!own || !channel || own.ended.has(context)) return;
  forgetEvents();
  own.latest = context;
  own.paused = offTheClock(async () => {
    if (!own.contexts.has(context)) {
      own.contexts.add(context);
      await channel.say({ kind: "test", test: own.info.testId, context: own.contexts.size });
    }
    await channel.say({ kind: "pause" });
    await channel.say({ kind: "action", tab: context.pages().indexOf(page), source: ownLine(stack), ...(await describe(secretName)) });
    forgetEvents();
  });
  await own.paused;
}

async function end(context) {
  const own = running;
  if (!own?.contexts.has(context) || own.ended.has(context)) return;
  own.ended.add(context);
  await own.paused;
  const failed = own.info.status !== own.info.expectedStatus;
  await offTheClock(() => channels.get(context).say({ kind: "end", error: failed ? "failed" : null }));
}

// The time that we take does not count against the test's timeout.
async function offTheClock(work) {
  const info = running?.info;
  const [timeout, began] = [info?.timeout, performance.now()];
  if (timeout) info.setTimeout(timeout + LONGEST_PAUSE_MS);
  try {
    await work();
  } finally {
    if (timeout) info.setTimeout(Math.round(timeout + performance.now() - began));
  }
}
