// Returns those of the given selectors that are not CSS.
(selectors) =>
  selectors.filter((selector) => {
    try {
      document.createDocumentFragment().querySelector(selector);
      return false;
    } catch {
      return true;
    }
  })
