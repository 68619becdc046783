"""Finds free ports, and finds out who listens on one."""

import errno
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from behaviordiff.model.failure import RunError
from behaviordiff.model.record import Side

LOOPBACKS = ("127.0.0.1", "::1")


@dataclass(frozen=True)
class Listener:
    """A process and the address on which it listens."""

    process: psutil.Process
    host: str
    port: int

    def serves(self, host: str, port: int) -> bool:
        return self.port == port and self.host in (host, f"::ffff:{host}", "::", "::" if ":" in host else "0.0.0.0")


def reserve_port(side: Side, wanted: int | None) -> socket.socket:
    """A socket that holds the port through the build. Close it just before the server starts."""
    holder = socket.socket()
    try:
        if wanted:
            if answering_hosts(wanted):
                raise OSError(errno.EADDRINUSE, "another program listens on it")
            # The last run's closed connections may still linger on the port.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACKS[0], wanted or 0))
    except OSError as error:
        holder.close()
        raise RunError(
            f"The {side} side cannot have port {wanted}: {error.strerror}.",
            side=side,
            step="start",
            advice=f"Free the port, or leave ports.{side} out of the config to get a free one.",
        ) from None
    return holder


def answering_hosts(port: int) -> list[str]:
    """The loopback addresses at which something accepts connections on the port."""
    hosts = []
    for host in LOOPBACKS:
        with suppress(OSError), socket.create_connection((host, port), timeout=0.25) as connection:
            # A connection to a free port can, rarely, be given that same port and so reach itself.
            if connection.getsockname() != connection.getpeername():
                hosts.append(host)
    return hosts


def listeners(processes: Iterable[psutil.Process]) -> list[Listener]:
    """The TCP ports on which these processes listen. Each is asked, as macOS shows all sockets only to root."""
    found: list[Listener] = []
    for process in processes:
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp")
            found += (Listener(process, *each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN)
    return found
