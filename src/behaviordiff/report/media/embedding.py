"""Embeds pictures and videos in the page, the most useful first, until its size limit is reached."""

from base64 import b64encode
from collections import Counter
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from PIL import Image

from behaviordiff.model.finding import Shots, Video
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.report import Report
from behaviordiff.report.content.entries import Entry
from behaviordiff.report.content.figures import counted
from behaviordiff.report.media.close_ups import CloseUp, boxes_of, cut_close_ups, entry_close_ups, regions_by_shots
from behaviordiff.report.media.crops import difference
from behaviordiff.report.media.screenshots import Box, cut, locate, measure

MOST_CLOSE_UPS, MOST_PAGES, MOST_OUTLINES, MOST_STEPS = 120, 24, 60, 200
PAGE_WIDTH, PAGE_HEIGHT = 2560, 8000
LOSSLESS_BYTES = 60_000
MARKUP_BYTES = 12_000
"""Allowed for the elements around one piece of media."""
STEP_BYTES = 1_700
"""Allowed for a step of 300 characters, all of them escaped."""


@dataclass(frozen=True)
class EmbeddedImage:
    """One side's picture as a data URI, with the boxes to draw on it."""

    uri: str
    width: int
    height: int
    outlines: list[Box]
    """Left, top, width, height."""


@dataclass(frozen=True)
class View:
    """Both sides' pictures of a close-up or of a whole page."""

    page: str
    viewport: str
    stills: dict[Side, EmbeddedImage]
    difference: str = ""
    cropped: bool = False

    @property
    def width(self) -> int:
        return max(still.width for still in self.stills.values())


@dataclass(frozen=True)
class EmbeddedVideo:
    """One side's video as a data URI, with the time at which each step starts."""

    side: Side
    uri: str
    step_seconds: list[float]


@dataclass(frozen=True)
class VideoPair:
    """Both sides' videos of a flow or a witness in one viewport."""

    name: str
    viewport: str
    clips: list[EmbeddedVideo]
    steps: list[str]
    differing: list[int]
    """The steps with findings, in order."""


@dataclass
class Media:
    """The pictures and videos that the HTML report embeds, and a count of those that did not fit."""

    room: int
    """Bytes still free."""
    views: dict[int, list[View]] = field(default_factory=dict)
    """By entry number, as `films` is."""
    films: dict[int, list[VideoPair]] = field(default_factory=dict)
    pages: list[View] = field(default_factory=list)
    other_films: list[VideoPair] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def omissions(self) -> list[str]:
        return [counted(number, noun) for noun, number in self.dropped.items() if number]

    def admit(self, size: int, noun: str) -> bool:
        if size + MARKUP_BYTES > self.room:
            self.dropped[noun] += 1
            return False
        self.room -= size + MARKUP_BYTES
        return True


def embed_media(report: Report, entries: list[Entry], folder: Path, room: int) -> Media:
    media = Media(room)
    close_ups = {entry.number: entry_close_ups(entry, report, folder) for entry in entries}
    seen: set[str] = set()
    _add_views(media, [(number, close_up) for number, own in close_ups.items() for close_up in own[:1]], folder)
    for entry in entries:
        for finding in (finding for finding in entry.findings if finding.flow or finding.videos):
            flows = [flow for flow in report.flows if (flow.page, flow.name) == (finding.page, finding.flow)]
            steps = finding.witness.steps if finding.witness else [step for flow in flows for step in flow.steps]
            videos = finding.videos or [video for flow in flows for video in flow.videos]
            alike = [item for item in report.findings if item.flow == finding.flow and item.page == finding.page]
            differing = [len(steps)] if finding.witness else sorted({item.step for item in alike if item.step})
            films = _video_pairs(media, finding.flow or finding.page, videos, steps, differing, folder, seen)
            media.films.setdefault(entry.number, []).extend(films)
    _add_views(media, [(number, close_up) for number, own in close_ups.items() for close_up in own[1:]], folder)
    _add_pages(media, report, entries, folder)
    for flow in report.flows:
        media.other_films += _video_pairs(media, flow.name, flow.videos, flow.steps, [], folder, seen)
    return media


def _add_views(media: Media, numbered: list[tuple[int, CloseUp]], folder: Path) -> None:
    media.dropped["close-up"] += len(numbered[MOST_CLOSE_UPS:])
    views: dict[int, View] = {}
    for index, parts in cut_close_ups([close_up for _, close_up in numbered[:MOST_CLOSE_UPS]], folder):
        close_up = numbered[index][1]
        stills = {
            side: _embedded_image(_encode_close_up(part), part, close_up.outlines[side]) for side, part in parts.items()
        }
        marked = difference(close_up, parts)
        views[index] = View(
            close_up.finding.page, close_up.shots.viewport, stills, _encode_close_up(marked) if marked else ""
        )
    for index, view in sorted(views.items()):
        if media.admit(_size(view), "close-up"):
            media.views.setdefault(numbered[index][0], []).append(view)


def _add_pages(media: Media, report: Report, entries: list[Entry], folder: Path) -> None:
    for index, (shots, numbered) in enumerate(regions_by_shots(entries, report).items()):
        if index >= MOST_PAGES or media.room < MARKUP_BYTES:
            media.dropped["whole page"] += 1
            continue
        first = numbered[0][1]
        stills, cropped = {}, False
        for side in SIDES:
            if found := _whole_page(shots, side, folder):
                image, was_cropped = found
                boxes = [box for _, item in numbered for box in boxes_of(item, shots.viewport, side, image.size)]
                stills[side] = _embedded_image(_webp(image, quality=65), image, boxes)
                cropped |= was_cropped
        name = f"{first.page}, flow {first.flow}" if first.flow else first.page
        view = View(name, shots.viewport, stills, cropped=cropped)
        if stills and media.admit(_size(view), "whole page"):
            media.pages.append(view)


def _whole_page(shots: Shots, side: Side, folder: Path) -> tuple[Image.Image, bool] | None:
    if not (size := measure(folder, getattr(shots, side))):
        return None
    [image] = cut(folder, getattr(shots, side), [(0, 0, min(size[0], PAGE_WIDTH), min(size[1], PAGE_HEIGHT))])
    return (image, image.size != size) if image else None


def _video_pairs(
    media: Media, name: str, videos: list[Video], steps: list[str], differing: list[int], folder: Path, seen: set[str]
) -> list[VideoPair]:
    """The videos in pairs by viewport, without those that the page already holds."""
    pairs: dict[str, dict[Side, tuple[Video, Path]]] = {}
    for video in videos:
        if video.path not in seen and (file := locate(folder, video.path)) and file.suffix in (".webm", ".mp4"):
            pairs.setdefault(video.viewport, {})[video.side] = (video, file)
            seen.add(video.path)
    films = []
    for viewport, pair in pairs.items():
        size = sum(file.stat().st_size for _, file in pair.values()) * 4 // 3
        if media.admit(size + STEP_BYTES * len(steps[:MOST_STEPS]), "video pair"):
            clips = [
                EmbeddedVideo(
                    side, _uri(f"video/{file.suffix[1:]}", file.read_bytes()), video.step_seconds[:MOST_STEPS]
                )
                for side, (video, file) in sorted(pair.items())
            ]
            films.append(VideoPair(name, viewport, clips, steps[:MOST_STEPS], differing))
    return films


def _embedded_image(uri: str, image: Image.Image, boxes: list[Box]) -> EmbeddedImage:
    outlines = [(x - 3, y - 3, right - x + 6, bottom - y + 6) for x, y, right, bottom in boxes[:MOST_OUTLINES]]
    return EmbeddedImage(uri, image.width, image.height, outlines)


def _size(view: View) -> int:
    return len(view.difference) + sum(len(still.uri) for still in view.stills.values())


def _encode_close_up(image: Image.Image) -> str:
    """Exact colours matter in a close-up, and cost little except in photographs."""
    exact = _webp(image, lossless=True, quality=0)
    return exact if len(exact) <= LOSSLESS_BYTES else min(exact, _webp(image, quality=80), key=len)


def _webp(image: Image.Image, quality: int, lossless: bool = False) -> str:
    # For lossless, quality and method are effort. The least is twenty times as fast, for a fifth more bytes.
    image.save(buffer := BytesIO(), "WEBP", quality=quality, lossless=lossless, method=0 if lossless else 2)
    return _uri("image/webp", buffer.getvalue())


def _uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
