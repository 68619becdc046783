// Makes a closed shadow root look open to our own scripts. The page has its own view of the host, which stays as it is.
function () {
  Object.defineProperty(this.host, "shadowRoot", { value: this, configurable: true });
}
