// Waits for the main thread to fall idle, and says what the document is still waiting for.
async ({ hurry, waitFor, horizonMs }) => {
  const [SHORT_MS, LONGEST_HELD_MS, HELD] = [2000, 10000, "behaviordiff-held"];
  // After input or a load, Chromium may start no idle period until it has drawn another frame.
  const nudging = setInterval(() => requestAnimationFrame(() => {}), 10);
  const { didTimeout } = await new Promise((resolve) => requestIdleCallback(resolve, { timeout: 200 }));
  clearInterval(nudging);
  const finished = (bd.finished ??= new WeakMap());
  const seen = new Set();
  let animations = 0;
  for (const animation of bd.animations(hurry ? LONGEST_HELD_MS : SHORT_MS)) {
    const { target } = animation.effect;
    const { endTime } = animation.effect.getComputedTiming();
    // A load's snapshot shows a transition or a script's animation at its end, so only a step holds those.
    if (hurry && endTime > horizonMs && (animation.animationName || horizonMs < SHORT_MS)) {
      if (animation.id === HELD) continue;
      // A page may time something by its end, such as a toast, so it is held where a timer would be.
      animation.currentTime = horizonMs;
      if (endTime > SHORT_MS || target?.checkVisibility({ opacityProperty: true, visibilityProperty: true })) {
        animation.pause();
        Object.assign(animation, { id: HELD, currentTime: horizonMs });
        continue;
      }
    } else if (endTime > Math.max(SHORT_MS, horizonMs)) continue;
    // An element that starts a new animation whenever one ends would keep this going for ever.
    const times = finished.get(target) ?? 0;
    // Unhurried, an animation is seen at each look until it ends, and 30 looks outlast a short one.
    if (times >= (hurry ? 20 : 30)) continue;
    if (hurry || !seen.has(target)) finished.set(target ?? animation, times + 1);
    seen.add(target);
    animations++;
    if (hurry) animation.finish();
  }
  return {
    busy: didTimeout,
    parsing: document.readyState === "loading",
    animations,
    missing: Boolean(waitFor) && !document.querySelector(waitFor),
  };
}
