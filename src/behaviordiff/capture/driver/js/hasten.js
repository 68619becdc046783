// Ends the animations that would end within a wait, since a page may time something by one.
({ withinMs }) => {
  for (const animation of document.getAnimations()) {
    const timed = animation.playState === "running" && animation.timeline === document.timeline && animation.playbackRate;
    if (timed && animation.effect?.getComputedTiming().endTime <= withinMs) animation.finish();
  }
}
