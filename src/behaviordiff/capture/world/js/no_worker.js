// Keeps the page from installing its service worker. It is left waiting, as on a very slow network.
() => {
  if (window.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new Promise(() => {});
}
