// Talks to BehaviorDiff in lines of JSON, on a socket of their own, so that the user's script may print what it likes.
import { createInterface } from "node:readline";

/** JSON without lone surrogates, which Python would refuse. */
export const toJson = (value) => JSON.stringify(value, (_, inner) => inner?.toWellFormed?.() ?? inner);

export function openChannel(socket) {
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const receive = async () => JSON.parse((await lines.next()).value ?? "null");
  const ask = (message) => {
    socket.write(toJson(message) + "\n");
    return receive();
  };
  return { receive, ask, close: () => socket.end() };
}
