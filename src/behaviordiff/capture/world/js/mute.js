// Runs in a worker. Its messages on encrypted sockets are not sent, and the console is told of each such socket.
({ mark, guarded }) => {
  const { send } = WebSocket.prototype;
  const pattern = new RegExp(guarded);
  WebSocket.prototype.send = function (data) {
    if (this.url.startsWith("wss:") && pattern.test(this.url)) console.debug(mark + this.url);
    else send.call(this, data);
  };
}
