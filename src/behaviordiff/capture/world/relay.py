"""A SOCKS5 relay that shows both builds to the browser on one origin, and can keep it from other hosts."""

import asyncio
import ipaddress
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from behaviordiff.model.run import Server

GRANTED = b"\x05\x00\x00\x01" + bytes(6)
REFUSED = b"\x05\x05\x00\x01" + bytes(6)
_SOCKET_REQUEST = re.compile(rb"GET (\S+) HTTP/1\.1\r\nHost: (\S+)\r\n.*\r\nUpgrade: websocket\r\n", re.DOTALL)


@asynccontextmanager
async def relay(server: Server, block: bool, holds_message: Callable[[str], bool]) -> AsyncIterator[str]:
    """Run a side's relay, and yield its address. `holds_message` is asked with the URL of a WebSocket."""
    origin = urlsplit(server.origin)
    own_port = origin.port or (443 if origin.scheme == "https" else 80)
    connections: set[asyncio.Task[None]] = set()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            host, port = await _destination(reader, writer)
            if server.address and is_loopback(host) and port == own_port:
                host, port = server.address
            elif block and is_third_party(host, server):
                writer.write(REFUSED)
                return
            far_reader, far_writer = await asyncio.open_connection(host, port)
            writer.write(GRANTED)
            await asyncio.gather(_pipe(reader, far_writer, holds_message), _pipe(far_reader, writer))
        except (OSError, EOFError, UnicodeError):
            writer.write(REFUSED)
        finally:
            writer.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(connect(reader, writer))
        connections.add(task)
        task.add_done_callback(connections.discard)

    listener = await asyncio.start_server(accept, "127.0.0.1", 0)
    try:
        yield f"socks5://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    finally:
        listener.close()
        for task in list(connections):
            task.cancel()


def is_third_party(host: str, server: Server) -> bool:
    return not is_loopback(host) and host != urlsplit(server.origin).hostname


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost"


async def _destination(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(b"\x05\x00")
    *_, kind = await reader.readexactly(4)
    if kind == 3:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode()
    else:
        host = str(ipaddress.ip_address(await reader.readexactly(4 if kind == 1 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _pipe(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, holds_message: Callable[[str], bool] | None = None
) -> None:
    """The browser lets nobody pause a worker's WebSocket, so its messages are dropped here."""
    socket_url, is_held = "", False
    try:
        with suppress(OSError):
            while chunk := await reader.read(1 << 16):
                if holds_message and socket_url:
                    # After a gap, the server could not tell where the next message begins.
                    is_held = is_held or holds_message(socket_url)
                elif holds_message and (request := _SOCKET_REQUEST.match(chunk)):
                    socket_url = (b"ws://" + request[2] + request[1]).decode(errors="replace")
                if is_held:
                    continue
                writer.write(chunk)
                await writer.drain()
    finally:
        writer.close()
