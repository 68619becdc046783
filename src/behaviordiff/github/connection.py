"""The one HTTP client for what PyGithub does not cover."""

from functools import cache

import httpx


@cache
def client() -> httpx.Client:
    """Shared, since each new one loads the certificates and shakes hands again. It holds no token."""
    return httpx.Client(timeout=30)
