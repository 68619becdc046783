// Runs in the page's own world before Storybook does, and tells how far its preview has got with the story.
() => {
  const activity = window.__behaviordiff;
  // Storybook 7 ends at "completed" or "errored", and later ones at "finished". "completing" only waits for animations.
  const UNDER_WAY = /^(preparing|loading|beforeEach|rendering|playing|afterEach)$/;
  let abandoned = false;

  const phase = () => {
    const preview = window.__STORYBOOK_PREVIEW__;
    if (!preview) return "absent";
    const render = preview.currentRender;
    if (document.querySelector("body.sb-show-errordisplay, body.sb-show-nopreview") || render?.type === "docs") return "ended";
    const name = render?.phase ?? "preparing";
    return UNDER_WAY.test(name) ? name : "ended";
  };
  const failure = () => {
    const last = (event) => window.__STORYBOOK_PREVIEW__?.channel?.last?.(event)?.[0];
    const thrown = last("playFunctionThrewException");
    if (!thrown) return null;
    // Storybook 7 throws a stand-in for what a step threw.
    const error = (thrown.message === "ignoredException" && last("storybook/instrumenter/call")?.exception) || thrown;
    return String(error.message || error.name).toWellFormed();
  };

  // A play function waits on timers, and so does the component that it uses.
  activity.excuse(() => !abandoned && !/^(absent|ended)$/.test(phase()));
  activity.story = (abandon) => {
    abandoned ||= abandon;
    const state = { phase: phase(), failure: failure() };
    // Storybook may lay its error over the story, which is still there to be compared.
    if (state.failure !== null) document.body.classList.replace("sb-show-errordisplay", "sb-show-main");
    return state;
  };
}
