// Moves a viewer's slider, keeps both its sides on the same spot, and picks out the entry that a link came from.
for (const viewer of document.querySelectorAll(".viewer")) {
  keepSpot(viewer);
  slide(viewer);
  pickOut(viewer);
}

// The spot is the middle of what shows, as fractions of the picture. It lasts over a change of zoom or mode.
function keepSpot(viewer) {
  const scrollers = [...viewer.querySelectorAll(".stage, .frame")];
  const placed = new Map();
  const position = (scroller) => `${scroller.scrollLeft} ${scroller.scrollTop}`;
  let spot = null;

  const place = (scroller) => {
    scroller.scrollLeft = spot.x * scroller.scrollWidth - scroller.clientWidth / 2;
    scroller.scrollTop = spot.y * scroller.scrollHeight - scroller.clientHeight / 2;
    placed.set(scroller, position(scroller));
  };

  const follow = (leader) => {
    spot = {
      x: (leader.scrollLeft + leader.clientWidth / 2) / leader.scrollWidth,
      y: (leader.scrollTop + leader.clientHeight / 2) / leader.scrollHeight,
    };
    placed.delete(leader);
    scrollers.filter((other) => other !== leader).forEach(place);
  };

  for (const scroller of scrollers) {
    scroller.addEventListener("scroll", () => placed.get(scroller) === position(scroller) || follow(scroller));
  }
  viewer.addEventListener("reveal", () => (spot = null));
  viewer.addEventListener("change", ({ target }) => {
    if (target.type === "range") return;
    spot ??= firstOutline(viewer);
    scrollers.forEach(place);
  });
}

// The spot until the reader scrolls.
function firstOutline(viewer) {
  const outline = viewer.querySelector(".outline:not(.dimmed)");
  const fraction = (name) => (outline ? parseFloat(outline.style.getPropertyValue(name)) / 100 : 0);
  return { x: fraction("--x"), y: fraction("--y") };
}

function slide(viewer) {
  const slider = viewer.querySelector("[type=range]");
  if (!slider) return;
  const stage = slider.parentElement;
  const split = () => stage.style.setProperty("--split", `${slider.value}%`);
  const drag = ({ target, buttons, clientX }) => {
    if (buttons !== 1 || !target.matches(".picture") || !slider.checkVisibility()) return;
    const { left, width } = stage.getBoundingClientRect();
    slider.value = (100 * (clientX - left)) / width;
    split();
  };
  slider.addEventListener("input", split);
  stage.addEventListener("pointerdown", drag);
  stage.addEventListener("pointermove", drag);
}

function pickOut(viewer) {
  const toggle = viewer.querySelector("[value=outlines]");
  const dimAllBut = (entry) => {
    for (const outline of viewer.querySelectorAll(".outline")) {
      outline.classList.toggle("dimmed", Boolean(entry) && outline.dataset.entry !== entry);
    }
  };
  toggle?.addEventListener("change", () => dimAllBut(null));
  viewer.addEventListener("reveal", ({ target }) => {
    const entry = target.closest(".outline")?.dataset.entry;
    dimAllBut(entry);
    if (!entry) return;
    for (const box of viewer.querySelectorAll("[type=checkbox]")) box.checked = true;
    target.scrollIntoView({ block: "center", inline: "center" });
    // The buttons come into sight too, if there is room for both.
    viewer.scrollIntoView();
    target.scrollIntoView({ block: "nearest" });
  });
}
