// Pauses a document that is about to be left, since its coverage goes with it.
() =>
  window.navigation?.addEventListener("navigate", function behaviordiffLeaving(event) {
    if (window === top && !event.destination.sameDocument) debugger;
  })
