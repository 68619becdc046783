// Clears what belongs to a tab and outlives its documents.
() => {
  sessionStorage.clear();
  window.name = "";
}
