// Pastes a text without the system's clipboard, which all the browser's tabs share.
(element, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  element.focus();
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  if (element.dispatchEvent(event)) element.ownerDocument.execCommand("insertText", false, text);
}
