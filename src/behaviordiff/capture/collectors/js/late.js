// Tells the page of the end of the animations that were held. Without `fire`, it only counts them.
({ fire }) => {
  for (const [target, animationName, copy] of fire ? (bd.late ?? []) : []) {
    copy?.cancel();
    target.dispatchEvent(new AnimationEvent("animationend", { animationName, bubbles: true }));
  }
  return bd.late?.length ?? 0;
}
