// `await click(); await waitForResponse()` loses its race when the answer is quick or the browser busy, and recording
// makes the browser busier. So a wait that hears nothing is given what came between the last action and itself.
const WAITS = { waitForResponse: "response", waitForRequest: "request" };
const GRACE_MS = 1000;

let sinceAction = new Set();

/** Forgets the events so far, as an action begins. */
export function forgetEvents() {
  sinceAction = new Set();
}

export function rememberEvents(context) {
  forgetEvents();
  for (const event of Object.values(WAITS)) context.on(event, (value) => sinceAction.add({ event, value }));
}

/** Wraps the waits, so that one which hears nothing in time gets the events since the last action. */
export function replayMissedEvents(page) {
  const prototype = Object.getPrototypeOf(page);
  for (const [name, event] of Object.entries(WAITS)) {
    const original = prototype[name];
    prototype[name] = async function (...args) {
      const [events, missed, others] = [sinceAction, [...sinceAction], this.listeners(event)];
      const waiting = original.apply(this, args);
      const own = this.listeners(event).filter((listener) => !others.includes(listener));
      const timer = setTimeout(() => {
        // With an action since, the wait was set up for that action.
        if (events !== sinceAction) return;
        for (const one of missed) if (one.event === event && events.has(one)) own.forEach((listener) => listener(one.value));
      }, GRACE_MS);
      const found = await waiting.finally(() => clearTimeout(timer));
      for (const one of sinceAction) if (one.value === found) sinceAction.delete(one);
      return found;
    };
  }
}
