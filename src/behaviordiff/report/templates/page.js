// Shows what a link leads to, and copies commands.
document.documentElement.classList.add("scripted");

// The filters and the viewers hear "reveal", and stop hiding its target.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  const wasHidden = !target.checkVisibility();
  for (let node = target; node; node = node.parentElement) {
    if (node.matches("details")) node.open = true;
  }
  target.dispatchEvent(new Event("reveal", { bubbles: true }));
  if (wasHidden) target.scrollIntoView();
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served without TLS, or in a sandbox, has no clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

addEventListener("click", ({ target }) => {
  // A link to the fragment that the address already has raises no "hashchange".
  if (target.matches("a[href^='#']") && target.hash === location.hash) reveal(target.hash);
  if (target.matches(".copy")) copy(target);
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
