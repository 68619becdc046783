// The running or held animations that end by themselves within a time. Those that scrolling drives never do.
(withinMs) =>
  document.getAnimations().filter((animation) => {
    const underway = animation.playState === "running" || (animation.playState === "paused" && animation.id === "behaviordiff-held");
    return underway && animation.timeline === document.timeline && animation.playbackRate && animation.effect?.getComputedTiming().endTime <= withinMs;
  })
