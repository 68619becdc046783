// Waits for the main thread to fall idle, and says what the document is still waiting for.
async ({ hurry, waitFor }) => {
  // After input or a load, Chromium may start no idle period until it has drawn another frame.
  const nudging = setInterval(() => requestAnimationFrame(() => {}), 10);
  const { didTimeout } = await new Promise((resolve) => requestIdleCallback(resolve, { timeout: 200 }));
  clearInterval(nudging);
  const finished = (bd.finished ??= new WeakMap());
  let animations = 0;
  for (const animation of bd.animations(2000)) {
    // An element that starts a new animation whenever one ends would keep this going for ever.
    const times = finished.get(animation.effect.target) ?? 0;
    if (times >= 20) continue;
    finished.set(animation.effect.target ?? animation, times + 1);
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
