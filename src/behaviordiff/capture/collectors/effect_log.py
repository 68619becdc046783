"""Records a visit's downloads, and what world/js/effects.js tells of its other effects in the browser."""

import asyncio
import json
import re
import time
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from playwright.async_api import BrowserContext, ConsoleMessage, Download, Error, Response

from behaviordiff.capture.collectors import payloads
from behaviordiff.model.observations import BrowserEffect

MARK = payloads.MARK + "effect:"
MAX_EFFECTS = 1000
MAX_CHARACTERS = 200_000
OPTIONS = {"mark": MARK, "mostEffects": MAX_EFFECTS, "mostCharacters": MAX_CHARACTERS}
MAX_DOWNLOAD_BYTES = 50_000_000
START_SECONDS = 5
"""How long a download that the page has asked for may take to begin."""
DOWNLOAD_SECONDS = 30


class EffectLog:
    def __init__(self, context: BrowserContext) -> None:
        self.has_new_closed_roots = False
        """Whether a script has attached a closed shadow root since this was last reset."""
        self._effects: list[BrowserEffect] = []
        self._downloads: list[Download] = []
        self._asked_for = self._answered = 0
        """How many downloads the page has asked for, and how many answers were attachments."""
        self._unread: list[str] = []
        context.on("console", self._note_effect)
        context.on("response", self._note_attachment)
        context.on("download", self._note_download)

    async def take(self) -> tuple[list[BrowserEffect], list[str]]:
        """Returns the effects since the last take, unscrubbed, and in words those that could not be read."""
        deadline = time.monotonic() + START_SECONDS
        while len(self._downloads) < max(self._asked_for, self._answered) and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        effects, downloads = self._effects, self._downloads
        self._effects, self._downloads, self._asked_for, self._answered = [], [], 0, 0
        effects += await asyncio.gather(*map(self._read_download, downloads))
        unread, self._unread = self._unread, []
        return effects, unread

    async def _read_download(self, download: Download) -> BrowserEffect:
        """Waits for a download, and returns its name and content."""
        name, content, is_text = download.suggested_filename, "", False
        try:
            file = await asyncio.wait_for(download.path(), DOWNLOAD_SECONDS)
            if file.stat().st_size > MAX_DOWNLOAD_BYTES:
                self._unread.append(f'The download "{name}" has more than {MAX_DOWNLOAD_BYTES // 1_000_000} MB')
            else:
                content = await asyncio.to_thread(_read_content, file)
                is_text = len(content.encode()) == file.stat().st_size
        except TimeoutError:
            self._unread.append(f'The download "{name}" took more than {DOWNLOAD_SECONDS} s')
            with suppress(Error):
                await download.cancel()
        except (Error, OSError) as error:
            # A team's own tests may refuse downloads, or delete the file.
            if isinstance(error, OSError) or re.search("accept_?downloads", str(error), re.IGNORECASE):
                self._unread.append(f'The download "{name}" was not kept')
            else:
                content = "(the download fails)"
        return BrowserEffect(kind="download", name=name, content=content, is_text=is_text)

    def _note_download(self, download: Download) -> None:
        self._downloads.append(download)

    def _note_attachment(self, response: Response) -> None:
        is_attachment = response.headers.get("content-disposition", "").lower().startswith("attachment")
        if is_attachment and response.ok and response.request.is_navigation_request():
            self._answered += 1

    def _note_effect(self, message: ConsoleMessage) -> None:
        """Records what one of effects.js's console lines tells."""
        if not message.text.startswith(MARK):
            return
        # The page could write such a line itself.
        with suppress(ValueError, RecursionError):
            match json.loads(message.text.removeprefix(MARK)):
                case ["closed root", _]:
                    self.has_new_closed_roots = True
                case ["download", _]:
                    self._asked_for += 1
                case ["cut", _]:
                    self._unread.append(f"The page has more than {MAX_EFFECTS:,} effects in the browser")
                case [str(kind), str(content)] if len(self._effects) < MAX_EFFECTS:
                    self._effects.append(BrowserEffect(kind=kind[:100], content=content))


def _read_content(file: Path) -> str:
    """Returns a file's text, or a checksum. An archive counts by its members, and not by when they were packed."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return "\n".join(sorted(f"{one.filename} (checksum {one.CRC})" for one in archive.infolist()))
    data = file.read_bytes()
    with suppress(UnicodeDecodeError):
        text = data.decode()
        rest = text[MAX_CHARACTERS:]
        return f"{text[:MAX_CHARACTERS]}… (checksum {zlib.crc32(rest.encode())})" if rest else text
    return f"{len(data)} bytes, checksum {zlib.crc32(data)}"
