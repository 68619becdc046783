"""Embeds pictures and videos in the page, the most useful first, until its size limit is reached."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path

from PIL import Image

from behaviordiff.model.findings.finding import Finding, Shots, Video
from behaviordiff.model.record import SIDES, Side
from behaviordiff.model.report import Report
from behaviordiff.model.wording import format_count
from behaviordiff.report.content.entries import Entry
from behaviordiff.report.media.close_ups import (
    CloseUp,
    SideImages,
    boxes_of,
    cut_close_ups,
    entry_close_ups,
    regions_by_shots,
)
from behaviordiff.report.media.outlines import Outline, place_outlines
from behaviordiff.report.media.overlay import overlay_layers
from behaviordiff.report.media.screenshots import Box, cut, locate, measure

MAX_CLOSE_UPS, MAX_PAGES, MAX_STEPS = 120, 24, 200
MAX_MISFITS = 3
"""After so many whole pages that did not fit, no further one is tried."""
PAGE_WIDTH, PAGE_HEIGHT = 2560, 8000
LOSSLESS_BYTES = 60_000
MARKUP_BYTES = 8_000
"""Allowed for the elements around one piece of media."""
OUTLINE_BYTES = 250
LINK_BYTES = 700
"""Allowed for an entry's link to a whole page."""
STEP_BYTES = 1_700
"""Allowed for a step of 300 characters, all of them escaped."""


@dataclass(frozen=True)
class EmbeddedImage:
    """One side's picture as a data URI, with what is drawn on it."""

    uri: str
    layer: str
    """Its part of the overlay, as a data URI. Empty if the other side has no picture."""
    outlines: list[Outline]


@dataclass(frozen=True)
class View:
    """Both sides' pictures of a close-up or of a whole page, in one size."""

    page: str
    viewport: str
    width: int
    height: int
    stills: dict[Side, EmbeddedImage]
    cropped: bool = False

    @property
    def outlined(self) -> dict[int, Side]:
        """For the number of each entry that is outlined, the side that a link leads to: pr, if it has the outline."""
        return dict(sorted({one.entry: side for side, still in self.stills.items() for one in still.outlines}.items()))


@dataclass(frozen=True)
class WholePageLink:
    """Leads from an entry to a whole page."""

    number: int
    """The page's place in `Media.pages`, from 1."""
    view: View
    outlined: bool


@dataclass(frozen=True)
class EmbeddedVideo:
    """One side's video as a data URI, with when and where each step happens."""

    side: Side
    uri: str
    step_seconds: list[float]
    step_points: list[tuple[float, float] | None]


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
    """By entry number, as `films` and `page_links` are."""
    films: dict[int, list[VideoPair]] = field(default_factory=dict)
    page_links: dict[int, list[WholePageLink]] = field(default_factory=dict)
    pages: list[View] = field(default_factory=list)
    other_films: list[VideoPair] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def omissions(self) -> list[str]:
        return [format_count(number, noun) for noun, number in self.dropped.items() if number]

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
        for use in entry.uses:
            if films := _video_pairs(media, entry.line.lead.page, use.videos, use.steps, [], folder, seen):
                media.films.setdefault(entry.number, []).extend(films)
        for finding in (finding for finding in entry.findings if finding.flow or finding.videos):
            flows = [flow for flow in report.flows if (flow.page, flow.name) == (finding.page, finding.flow)]
            steps = finding.witness.steps if finding.witness else [step for flow in flows for step in flow.steps]
            videos = finding.videos or [video for flow in flows for video in flow.videos]
            alike = [item for item in report.findings if item.flow == finding.flow and item.page == finding.page]
            differing = [len(steps)] if finding.witness else sorted({item.step for item in alike if item.step})
            films = _video_pairs(media, finding.flow or finding.page, videos, steps, differing, folder, seen)
            media.films.setdefault(entry.number, []).extend(films)
    _add_pages(media, report, entries, folder)
    _add_views(media, [(number, close_up) for number, own in close_ups.items() for close_up in own[1:]], folder)
    for flow in report.flows:
        media.other_films += _video_pairs(media, flow.name, flow.videos, flow.steps, [], folder, seen)
    return media


def _add_views(media: Media, numbered: list[tuple[int, CloseUp]], folder: Path) -> None:
    media.dropped["close-up"] += len(numbered[MAX_CLOSE_UPS:])
    views: dict[int, View] = {}
    for index, parts in cut_close_ups([close_up for _, close_up in numbered[:MAX_CLOSE_UPS]], folder):
        number, close_up = numbered[index]
        boxes = {side: {number: close_up.outlines[side]} for side in SIDES}
        views[index] = _view(close_up.finding.page, close_up.shots.viewport, parts, boxes, _encode_close_up)
    for index, view in sorted(views.items()):
        if media.admit(_size(view), "close-up"):
            media.views.setdefault(numbered[index][0], []).append(view)


def _add_pages(media: Media, report: Report, entries: list[Entry], folder: Path) -> None:
    for index, (shots, numbered) in enumerate(regions_by_shots(entries, report).items()):
        # A page is slow to encode, and its size is known only then.
        if index >= MAX_PAGES or media.room < MARKUP_BYTES or media.dropped["whole page"] >= MAX_MISFITS:
            media.dropped["whole page"] += 1
            continue
        if not (view := _whole_page(shots, numbered, folder)):
            continue
        first, outlined = numbered[0][1], view.outlined
        linked = [
            entry.number
            for entry in entries
            if entry.number in outlined or any(_is_on(item, first, shots.viewport) for item in entry.findings)
        ]
        if media.admit(_size(view) + LINK_BYTES * len(linked), "whole page"):
            media.pages.append(view)
            for number in linked:
                media.page_links.setdefault(number, []).append(
                    WholePageLink(len(media.pages), view, number in outlined)
                )


def _is_on(finding: Finding, other: Finding, viewport: str) -> bool:
    """Whether the finding is about the page, or the end of the flow, that the other was seen on."""
    return (finding.page, finding.flow) == (other.page, other.flow) and viewport in finding.viewports


def _whole_page(shots: Shots, numbered: list[tuple[int, Finding]], folder: Path) -> View | None:
    if not (sizes := [size for side in SIDES if (size := measure(folder, getattr(shots, side)))]):
        return None
    whole = max(size[0] for size in sizes), max(size[1] for size in sizes)
    shown = min(whole[0], PAGE_WIDTH), min(whole[1], PAGE_HEIGHT)
    parts = {side: part for side in SIDES for part in cut(folder, getattr(shots, side), [(0, 0, *shown)]) if part}
    if not parts:
        return None
    boxes: dict[Side, dict[int, list[Box]]] = {side: {} for side in SIDES}
    for side in SIDES:
        for number, finding in numbered:
            boxes[side].setdefault(number, []).extend(boxes_of(finding, shots.viewport, side, shown))
    first = numbered[0][1]
    name = f"{first.page}, flow {first.flow}" if first.flow else first.page
    return replace(_view(name, shots.viewport, parts, boxes, _encode_page), cropped=shown != whole)


def _view(
    page: str,
    viewport: str,
    parts: SideImages,
    boxes: dict[Side, dict[int, list[Box]]],
    encode: Callable[[Image.Image], str],
) -> View:
    """`boxes` has each side's boxes by entry number."""
    size = next(iter(parts.values())).size
    outlines = {side: place_outlines(boxes[side], size) for side in SIDES}
    layers = overlay_layers(parts, {side: [one.box for one in outlines[side]] for side in SIDES})

    def embed(side: Side) -> EmbeddedImage:
        return EmbeddedImage(encode(parts[side]), _encode_layer(layers[side]) if layers else "", outlines[side])

    with ThreadPoolExecutor() as pool:
        return View(page, viewport, *size, dict(zip(parts, pool.map(embed, parts), strict=True)))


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
        if media.admit(size + STEP_BYTES * len(steps[:MAX_STEPS]), "video pair"):
            clips = [
                EmbeddedVideo(
                    side,
                    _uri(f"video/{file.suffix[1:]}", file.read_bytes()),
                    video.step_seconds[:MAX_STEPS],
                    video.step_points[:MAX_STEPS],
                )
                for side, (video, file) in sorted(pair.items())
            ]
            films.append(VideoPair(name, viewport, clips, steps[:MAX_STEPS], differing))
    return films


def _size(view: View) -> int:
    return sum(
        len(still.uri) + len(still.layer) + OUTLINE_BYTES * len(still.outlines) for still in view.stills.values()
    )


def _encode_layer(image: Image.Image) -> str:
    """A little more effort than the least finds the few colours, and saves four fifths of the bytes."""
    return _webp(image, lossless=True, quality=0, method=1)


def _encode_page(image: Image.Image) -> str:
    return _webp(image, quality=65)


def _encode_close_up(image: Image.Image) -> str:
    """Exact colours matter in a close-up, and cost little except in photographs."""
    # For lossless, quality and method are effort. The least is twenty times as fast, for a fifth more bytes.
    exact = _webp(image, lossless=True, quality=0, method=0)
    return exact if len(exact) <= LOSSLESS_BYTES else min(exact, _webp(image, quality=80), key=len)


def _webp(image: Image.Image, quality: int, lossless: bool = False, method: int = 2) -> str:
    image.save(buffer := BytesIO(), "WEBP", quality=quality, lossless=lossless, method=method)
    return _uri("image/webp", buffer.getvalue())


def _uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
