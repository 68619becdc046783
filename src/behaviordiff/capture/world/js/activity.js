// Knows what the page still has to do, and stops work that has no end at the same point on both sides.
//
// Each timer has a due time: its delay, plus the due time at which the same callback last ran. Timers that are
// due within the horizon are waited for. With `hold`, a longer timer never fires, and neither does a repeating
// one that keeps changing the page, so a carousel shows the same slide however slow the machine is.
({ hold, horizonMs, framesMs }) => {
  const { apply, construct } = Reflect;
  const { create, defineProperty } = Object;
  const source = Function.prototype.toString;
  const now = performance.now.bind(performance);
  const native = { setTimeout, setInterval, clearTimeout, requestAnimationFrame, cancelAnimationFrame };
  const Observer = MutationObserver;
  const ONE_FRAME_MS = 16;
  const IDLE_MS = 50;
  const LONGEST_CLICK_MS = 5000;
  const moveClock = (ms) => window[Symbol.for("behaviordiff.moveClock")](ms);

  let chains = create(null);
  const timers = create(null);
  const frames = create(null);
  let deferred = [];
  let turn = 0;
  let frozen = false;
  let stopped = "";
  let changed = "";
  let loopFrames = 0;
  let changedAt = 0;
  let lastRun = null;
  let workedAt = 0;
  let afterClick = null;
  let clickLimit = 0;
  let browserTasks = 0;
  let loopStart = 0;
  let loopEnd = -1000;
  let excused = () => false;

  const acted = (what) => {
    workedAt = now();
    if (lastRun && now() - lastRun.at < 30) {
      lastRun.chain.acts++;
      lastRun.chain.what = what;
    }
    lastRun = null;
  };
  const observer = new Observer((records) => {
    const { target } = records[0];
    const element = target.localName ? target : (target.parentElement ?? target.host);
    changed = "changes to " + (element ? element.localName + (element.id ? "#" + element.id : "") : "the page");
    changedAt = now();
    acted(changed);
  });
  const watch = (root) => observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  const after = (owner, name, then) => {
    owner[name] = new Proxy(owner[name], {
      apply(target, self, args) {
        const result = apply(target, self, args);
        then(result);
        return result;
      },
    });
  };
  watch(document);
  after(Element.prototype, "attachShadow", watch);
  after(window, "fetch", () => acted("polling"));
  after(XMLHttpRequest.prototype, "send", () => acted("polling"));

  // A timer may be the time limit for work that the browser does for the page, and must not be brought forward meanwhile.
  const behaviordiffEnd = () => {
    browserTasks--;
    workedAt = now();
  };
  const countUntil = (endings) => (task) => {
    browserTasks++;
    for (const type of endings) task.addEventListener(type, behaviordiffEnd, { once: true });
  };
  const countPromises = (owner, names) => {
    for (const name of names.filter((one) => owner?.[one])) {
      owner[name] = new Proxy(owner[name], {
        apply(target, self, args) {
          const promise = apply(target, self, args);
          browserTasks++;
          return promise.finally(behaviordiffEnd);
        },
      });
    }
  };
  countPromises(window.SubtleCrypto?.prototype, ["deriveBits", "deriveKey", "generateKey", "digest", "encrypt", "decrypt", "sign"]);
  countPromises(window.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]);
  countPromises(window, ["createImageBitmap"]);
  after(IDBFactory.prototype, "open", countUntil(["success", "error"]));
  after(IDBDatabase.prototype, "transaction", countUntil(["complete", "abort"]));

  // A page may wait for its service worker before it draws, and nothing else shows that it does.
  const WORKER_START_MS = 10000;
  const WORKER_REPLY_MS = 1000;
  let startingUntil = 0;
  let replyUntil = 0;
  if (window.ServiceWorkerContainer) {
    const started = () => {
      startingUntil = 0;
      changedAt = now();
    };
    for (const name of ["register", "getRegistrations"]) {
      after(ServiceWorkerContainer.prototype, name, (promise) => {
        startingUntil = now() + WORKER_START_MS;
        promise.then((registration) => {
          const worker = registration.installing ?? (registration.active?.state === "activating" && registration.active);
          if (worker) worker.addEventListener("statechange", () => /^(activated|redundant)$/.test(worker.state) && started());
          else started();
        }, started);
      });
    }
    after(ServiceWorker.prototype, "postMessage", () => (replyUntil = turn ? 0 : now() + WORKER_REPLY_MS));
    try {
      navigator.serviceWorker.addEventListener("message", () => {
        if (replyUntil > now()) replyUntil = now() + 100;
      });
    } catch {
      // A sandboxed document has no service workers.
    }
  }

  const schedule = (name, repeats) => (callback, delay, ...args) => {
    if (typeof callback !== "function") return apply(native[name], window, [callback, delay]);
    const period = +delay > 4 ? +delay : 4;
    const chain = (chains[period + apply(source, callback, [])] ??= { due: 0, runs: 0, acts: 0 });
    if (chain.due + period > horizonMs && excused()) chain.due = 0;
    const timer = { due: (repeats ? 0 : chain.due) + period, held: null, period, repeats, turn };
    timer.run = () => {
      if (timer.due <= horizonMs) chain.due = timer.due;
      apply(callback, window, args);
    };
    const delayMs = delay > 0 ? delay | 0 : 0;
    const fire = () => {
      if (repeats) timer.firesAt = now() + delayMs;
      if (afterClick && period >= ONE_FRAME_MS) {
        if (!repeats) afterClick[afterClick.length] = () => timers[id] && fire();
        return;
      }
      // A loop that only waits for something must go on, or the page would never get past it.
      const keepsActing = period >= ONE_FRAME_MS && chain.runs > 0 && chain.acts * 2 >= chain.runs;
      if (frozen || (hold && timer.due > horizonMs && (period > horizonMs || keepsActing) && !excused())) {
        if (keepsActing && !frozen) stopped ||= chain.what;
        if (!repeats) timer.held = fire;
        return;
      }
      timer.held = null;
      chain.due = timer.due;
      chain.runs++;
      if (repeats) timer.due += period;
      else delete timers[id];
      try {
        apply(callback, window, args);
      } finally {
        lastRun = { chain, at: now() };
      }
    };
    if (!repeats && timer.due > horizonMs) timer.hasten = timer.run;
    timer.restart = (ms) => {
      apply(native.clearTimeout, window, [timer.nativeId]);
      const resume = () => {
        if (repeats) timer.nativeId = apply(native.setInterval, window, [fire, delay]);
        fire();
      };
      timer.nativeId = apply(native.setTimeout, window, [resume, ms]);
    };
    timer.firesAt = now() + delayMs;
    const id = (timer.nativeId = apply(native[name], window, [fire, delay]));
    timers[id] = timer;
    return id;
  };
  window.setTimeout = schedule("setTimeout", false);
  window.setInterval = schedule("setInterval", true);
  window.clearTimeout = window.clearInterval = (id) => {
    apply(native.clearTimeout, window, [timers[id]?.nativeId ?? id]);
    delete timers[id];
  };

  const unlessFrozen = (work) => (frozen ? void (deferred[deferred.length] = work) : work());
  window.requestAnimationFrame = (callback) => {
    if (now() - loopEnd > 250) {
      loopStart = now();
      loopFrames = 0;
    }
    const run = (time) =>
      unlessFrozen(() => {
        if (!frames[id]) return;
        delete frames[id];
        loopFrames++;
        loopEnd = now();
        try {
          callback(time);
        } finally {
          loopEnd = now();
        }
      });
    const id = apply(native.requestAnimationFrame, window, [run]);
    frames[id] = true;
    return id;
  };
  window.cancelAnimationFrame = (id) => {
    delete frames[id];
    apply(native.cancelAnimationFrame, window, [id]);
  };

  // A screenshot resizes the view, and the page must not answer that.
  for (const name of ["ResizeObserver", "IntersectionObserver", "MutationObserver"]) {
    window[name] = new Proxy(window[name], {
      construct(target, [callback, options], derived) {
        const gated = function (...args) {
          unlessFrozen(() => apply(callback, this, args));
        };
        return construct(target, [gated, options], derived);
      },
    });
  }
  const behaviordiffSwallow = (event) => frozen && event.stopImmediatePropagation();
  for (const type of ["resize", "scroll", "scrollend", "animationend", "animationcancel", "transitionend"]) {
    addEventListener(type, behaviordiffSwallow, true);
  }
  after(window, "matchMedia", (query) => query.addEventListener("change", behaviordiffSwallow));

  // A page that refreshes itself now and then would do so in the middle of its capture.
  window.navigation?.addEventListener("navigate", (event) => {
    const refreshes = event.destination.url === location.href && document.querySelector("meta[http-equiv=refresh i]");
    if (hold && refreshes && parseFloat(refreshes.content) >= 1) event.preventDefault();
  });

  const inFrames = (visit) => {
    for (let i = 0; i < window.length; i++) {
      try {
        visit(window[i].__behaviordiff);
      } catch {
        // A frame from another origin is not ours to wait for.
      }
    }
  };
  const activity = {
    state() {
      const state = { timers: 0, animating: false, looping: false, stopped, changed, sinceChangeMs: now() - changedAt };
      for (const id in timers) if (timers[id].due <= horizonMs && !timers[id].held) state.timers++;
      state.worker = now() < startingUntil || now() < replyUntil;
      // On a slow machine, a few frames can take as long as a loop would.
      const endless = now() - loopStart > (loopFrames > 30 ? framesMs : framesMs * 2);
      for (const _ in frames) state[endless ? "looping" : "animating"] = true;
      inFrames((frame) => {
        const inner = frame.state();
        state.timers += inner.timers;
        state.animating ||= inner.animating;
        if (inner.sinceChangeMs < state.sinceChangeMs) state.sinceChangeMs = inner.sinceChangeMs;
      });
      return state;
    },
    // A click takes no time. Otherwise a slow page would have the mouse on it long enough to show a tooltip.
    clicking(isUnderWay) {
      const postponed = afterClick ?? [];
      afterClick = isUnderWay ? [] : null;
      for (let i = 0; i < postponed.length; i++) apply(native.setTimeout, window, [postponed[i]]);
      apply(native.clearTimeout, window, [clickLimit]);
      if (isUnderWay) clickLimit = apply(native.setTimeout, window, [activity.clicking, LONGEST_CLICK_MS, false]);
    },
    // How long the page will surely do nothing: until the next timer that is waited for, if it is idle now.
    idleForMs() {
      let ownFrames = 0;
      inFrames((frame) => (ownFrames += Boolean(frame)));
      // A frame from another origin may be about to answer.
      let ms = browserTasks || ownFrames < window.length || now() - workedAt < IDLE_MS ? 0 : Infinity;
      for (const id in timers) {
        const { due, held, firesAt } = timers[id];
        if (due <= horizonMs && !held && firesAt - now() < ms) ms = firesAt - now();
      }
      inFrames((frame) => {
        const inner = frame.idleForMs();
        if (inner < ms) ms = inner;
      });
      return ms;
    },
    // Lets that time pass at once, for the clock and for every timer. Returns whether there was any.
    fastForward(given) {
      const [ms, start] = [given ?? activity.idleForMs(), now()];
      if (ms < 1 || ms === Infinity) return false;
      moveClock((ms | 0) + 1);
      for (const id in timers) {
        const timer = timers[id];
        if (!timer.held && timer.firesAt > start) timer.restart((timer.firesAt -= ms) - start);
      }
      inFrames((frame) => frame.fastForward(ms));
      return true;
    },
    // Starts the count anew, before an action or a scroll, and lets the page go on if it was frozen.
    begin(newHorizonMs) {
      horizonMs = newHorizonMs;
      turn++;
      workedAt = now();
      chains = create(null);
      frozen = false;
      // An animation that starts now is no part of one that has just ended.
      let drawing = false;
      for (const _ in frames) drawing = true;
      if (!drawing) loopEnd = -1000;
      const work = deferred;
      deferred = [];
      for (const id in timers) if (timers[id].held && timers[id].due <= horizonMs) work[work.length] = timers[id].held;
      for (let i = 0; i < work.length; i++) apply(native.setTimeout, window, [work[i]]);
      inFrames((frame) => frame.begin(newHorizonMs));
    },
    // Of the timers that were started since then, or with `all` at any time, those that are too long to wait for.
    delays(all) {
      const periods = [];
      for (const id in timers) {
        if ((all || (turn && timers[id].turn === turn)) && timers[id].period > horizonMs) periods[periods.length] = timers[id].period;
      }
      return periods;
    },
    // Lets so much time count as passed for the long timers that actions started. Those of the load stay held.
    wait(ms) {
      for (const id in timers) {
        const timer = timers[id];
        if (!timer.turn || timer.period <= horizonMs) continue;
        timer.due -= ms - horizonMs;
        if (timer.held && timer.due <= horizonMs) {
          apply(native.setTimeout, window, [timer.held]);
          timer.held = null;
        }
      }
    },
    // Moves the clock by `ms`, and runs each long timer once that is then due. Without `ms`, does so for the short
    // timers that do not repeat. Returns how many there were.
    skip(ms) {
      let [count, longest] = [0, ms ?? 0];
      for (const id in timers) {
        const { period, due, repeats, run } = timers[id];
        if (ms ? period <= horizonMs || period > ms : repeats || due > horizonMs) continue;
        count++;
        if (period > longest) longest = period;
        const runIfPending = () => {
          if (!timers[id]) return;
          if (!repeats) window.clearTimeout(id);
          run();
        };
        apply(native.setTimeout, window, [runIfPending, ms ? (period / ms) * 20 : 0]);
      }
      moveClock(longest);
      inFrames((frame) => (count += frame.skip(ms)));
      return count;
    },
    // Counts the long timers that were pending at the last freeze, and with `fire` runs them now, in their order.
    late({ withinMs, fire }) {
      let count = 0;
      for (const id in timers) {
        const { late, due } = timers[id];
        if (!late || due > withinMs) continue;
        count++;
        const run = () => {
          if (!timers[id]) return;
          window.clearTimeout(id);
          late();
        };
        if (fire) apply(native.setTimeout, window, [run, due / 200]);
      }
      return count;
    },
    // No timer is held while `test` returns true.
    excuse(test) {
      excused = test;
    },
    freeze() {
      frozen = true;
      for (const id in timers) timers[id].late = timers[id].hasten;
      inFrames((frame) => frame.freeze());
    },
  };
  defineProperty(window, "__behaviordiff", { value: activity });
}
