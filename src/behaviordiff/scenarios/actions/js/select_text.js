// Focuses a field and selects its text, so that typing replaces it.
(element) => {
  element.focus();
  if (element.select) element.select();
  else element.ownerDocument.getSelection().selectAllChildren(element);
}
