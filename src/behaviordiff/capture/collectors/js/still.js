// Brings CSS and SVG animation and video to a state that does not depend on when we looked.
async () => {
  const seeking = [];
  // A held animation shows its end, unless that is to hide something. The page hears of it with the late timers.
  const end = (animation) => {
    const { currentTime, effect, animationName } = animation;
    (bd.late ??= []).push([effect.target, animationName]);
    animation.finish();
    if (effect.target.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return;
    const copy = new Animation(new KeyframeEffect(effect));
    copy.pause();
    copy.currentTime = currentTime;
    bd.late.at(-1).push(copy);
  };
  for (const root of bd.roots()) {
    for (const animation of root.getAnimations()) {
      if (animation.id === "behaviordiff-held" && animation.playState === "paused") end(animation);
      if (animation.timeline?.constructor.name !== "DocumentTimeline" || animation.playState !== "running") continue;
      const endless = animation.effect?.getComputedTiming().endTime === Infinity || !animation.playbackRate;
      if (endless) animation.cancel();
      else animation.finish();
    }
    for (const svg of root.querySelectorAll("svg")) {
      svg.pauseAnimations?.();
      svg.setCurrentTime?.(0);
    }
    for (const video of root.querySelectorAll("video")) {
      video.pause();
      if (video.currentTime === 0) continue;
      seeking.push(new Promise((resolve) => video.addEventListener("seeked", resolve, { once: true })));
      video.currentTime = 0;
    }
    for (const image of root.querySelectorAll("img")) {
      if (image.complete && image.decoding === "async") seeking.push(image.decode().catch(() => {}));
    }
  }
  await Promise.race([Promise.all(seeking), new Promise((resolve) => setTimeout(resolve, 1500))]);
}
