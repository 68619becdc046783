// Gives a new tab the sessionStorage that `setup` left. Later documents in the tab keep what the app made of it.
(itemsByOrigin) => {
  const items = window === top && itemsByOrigin[location.origin];
  if (!items) return;
  // The mark is in storage only between two documents, so the page never sees it.
  const mark = "behaviordiff.restored";
  const storage = sessionStorage;
  if (!storage.getItem(mark)) {
    for (const [name, value] of items) if (storage.getItem(name) === null) storage.setItem(name, value);
  }
  storage.removeItem(mark);
  addEventListener("pagehide", () => storage.setItem(mark, "yes"));
}
