// Makes each of Playwright's actions a step. A script is paused only before an action, never after one, so that
// `await click(); await waitForResponse()` still sees its response.
import { forgetEvents, replayMissedEvents } from "./missed.mjs";

const ON_ELEMENTS = [
  "click", "dblclick", "tap", "hover", "focus", "blur", "fill", "clear", "type", "pressSequentially", "press", "check",
  "uncheck", "setChecked", "selectOption", "selectText", "setInputFiles", "dispatchEvent", "dragTo", "dragAndDrop",
  "drop", "scrollIntoViewIfNeeded",
];
const ON_PAGES = ["goto", "reload", "goBack", "goForward", "setViewportSize", "emulateMedia", "setContent", "close"];
const DEVICES = {
  keyboard: ["press", "type", "insertText", "down", "up"],
  mouse: ["click", "dblclick", "move", "down", "up", "wheel"],
  touchscreen: ["tap"],
};
const TYPING = new Set(["fill", "type", "pressSequentially", "insertText"]);
const KEYS = new Set(["press", "down", "up"]);
const MAX_CHARACTERS = 80;

let isWatching = false;
Error.stackTraceLimit = 50;

/** Lets BehaviorDiff record the last step, and then tells it of the next action, which `describeAction` puts in words. */
export async function announceAction(channel, emitted, describeAction) {
  forgetEvents();
  await channel.ask({ kind: "pause", emitted });
  await channel.ask({ kind: "action", ...(await describeAction()) });
  forgetEvents();
}

/** From now on `pause` is awaited before each action, on any page, and is given a function that describes the action. */
export async function watchActions(page, pause) {
  if (isWatching) return;
  isWatching = true;
  replayMissedEvents(page);
  let acting = null;

  const wrap = (object, names, locate) => {
    const prototype = Object.getPrototypeOf(object);
    for (const name of names.filter((name) => name in prototype)) {
      const original = prototype[name];
      prototype[name] = async function (...args) {
        // An action within another, or beside it, belongs to the same step.
        if (acting) return await acting.then(() => original.apply(this, args));
        const target = locate(this, args, name);
        acting = pause(target.page, new Error().stack, (secretName) => describe(name, target, secretName));
        try {
          await acting;
          return await original.apply(this, args);
        } finally {
          acting = null;
        }
      };
    }
  };

  const bySelector = (owner, [selector, ...args], name) => {
    const page = owner.page?.() ?? owner;
    if (ON_PAGES.includes(name)) return { page, args: [selector] };
    return { page, label: selector, locator: owner.locator(selector), args };
  };
  wrap(page, [...ON_ELEMENTS, ...ON_PAGES], bySelector);
  wrap(page.mainFrame(), [...ON_ELEMENTS, "goto"], bySelector);
  wrap(page.locator("html"), ON_ELEMENTS, (locator, args) => ({ page: locator.page(), label: String(locator), locator, args }));
  wrap(await page.$("html"), ON_ELEMENTS, (_, args) => ({ label: "an element", args }));
  for (const [device, names] of Object.entries(DEVICES)) {
    wrap(page[device], names, (own, args) => {
      const pages = page.context().browser().contexts().flatMap((context) => context.pages());
      const owner = pages.find((other) => other[device] === own);
      return { page: owner, device, locator: device === "keyboard" ? owner?.locator(":focus") : null, args };
    });
  }
}

// Puts an action in words. What is typed is shown only where the field is known to hold no secret.
async function describe(name, { label, device, locator, args }, secretName) {
  const types = typeof args[0] === "string" && (TYPING.has(name) || (KEYS.has(name) && /^(Shift\+)?(.|Key.|Digit.)$/u.test(args[0])));
  const fields = types ? await locator?.evaluateAll(areSecretFields, secretName).catch(() => []) : [];
  const hidden = types && (!fields?.length || fields.includes(true));
  const values = args.filter((value) => value !== undefined && (!isOptions(value) || name === "selectOption" || name === "setViewportSize"));
  const shown = hidden ? ["[hidden]"] : values.map(formatArgument);
  const words = [device, name, label, label && shown.length ? "with" : "", shown.join(", ")].filter(Boolean).join(" ");
  return { action: words, typed: hidden && TYPING.has(name) ? args[0] : null, password: Boolean(fields?.includes(true)) };
}

function areSecretFields(elements, secretName) {
  return elements.map((element) => {
    const field = element.control ?? element;
    const names = [field.name, field.id, field.autocomplete].filter((name) => typeof name === "string");
    return field.type === "password" || field.localName === "iframe" || names.some((name) => new RegExp(secretName, "i").test(name));
  });
}

const isOptions = (value) => value?.constructor === Object;

function formatArgument(value) {
  const isData = typeof value !== "object" || Array.isArray(value) || isOptions(value);
  const text = isData ? JSON.stringify(value, (key, inner) => (key === "buffer" ? undefined : inner)) : String(value);
  return text?.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS)}…` : text;
}
