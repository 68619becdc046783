// The running animations that end by themselves within a time. Those that scrolling drives never do.
(withinMs) =>
  document.getAnimations().filter((animation) => {
    const timed = animation.playState === "running" && animation.timeline === document.timeline && animation.playbackRate;
    return timed && animation.effect?.getComputedTiming().endTime <= withinMs;
  })
