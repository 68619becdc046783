// What report.html gains with JavaScript: filters, the slider, and videos that play in step.
document.documentElement.classList.add("scripted");

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

document.querySelector("#filters")?.addEventListener("input", ({ currentTarget: filters }) => {
  const words = filters.querySelector("input").value.trim().toLowerCase();
  const chosen = all("select", filters).filter((select) => select.value);
  const entries = all(".entry");
  for (const entry of entries) {
    const matches = chosen.every(({ name, value }) => JSON.parse(entry.dataset[name]).includes(value));
    entry.hidden = !matches || !entry.textContent.toLowerCase().includes(words);
  }
  const shown = entries.filter((entry) => !entry.hidden).length;
  document.querySelector("#shown").textContent = shown < entries.length ? `Showing ${shown} of ${entries.length}` : "";
});

for (const slider of all(".stage > input")) {
  slider.addEventListener("input", () => slider.parentElement.style.setProperty("--split", `${slider.value}%`));
}

for (const player of all(".player")) {
  const videos = all("video", player);
  const steps = all(".steps button", player);
  const toggle = player.querySelector(".play");
  const starts = (video) => video.dataset.steps.split(" ").filter(Boolean).map(Number);
  // A seek lands a moment before the time that was asked for.
  const stepOf = (video) => starts(video).filter((start) => start <= video.currentTime + 0.001).length;
  let timer = null;

  const mark = (current) => {
    steps.forEach((step, index) => (step.ariaCurrent = index + 1 === current ? "step" : null));
  };

  const stop = () => {
    clearInterval(timer);
    timer = null;
    videos.forEach((video) => video.pause());
    toggle.textContent = "Play in step";
  };

  // The side that reaches a step first waits there for the other.
  const keepInStep = () => {
    const running = videos.filter((video) => !video.ended && !video.error);
    if (!running.length) return stop();
    const current = Math.min(...running.map(stepOf));
    mark(current);
    for (const video of running) {
      if (stepOf(video) > current) video.pause();
      else if (video.paused) video.play().catch(() => {}); // A pause that follows at once rejects the promise.
    }
  };

  toggle.addEventListener("click", () => {
    if (timer) return stop();
    if (videos.every((video) => video.ended)) videos.forEach((video) => (video.currentTime = 0));
    toggle.textContent = "Pause";
    timer = setInterval(keepInStep, 30);
  });

  steps.forEach((step, index) => {
    step.disabled = false;
    step.addEventListener("click", () => {
      for (const video of videos) video.currentTime = starts(video)[index] ?? starts(video).at(-1) ?? 0;
      mark(index + 1);
    });
  });
  player.querySelector(".diverges button")?.click();
}
