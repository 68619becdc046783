"""Tells what a build makes up (hashes, generated ids, timestamps) from names that mean something."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from urllib.parse import unquote

from rapidfuzz.distance import Hamming, Postfix, Prefix

from behaviordiff.model.run import Run

ASSET = re.compile(
    r"\.(m?js|css|map|json|webmanifest|wasm|png|jpe?g|gif|webp|avif|svg|ico|woff2?|ttf|otf|eot|mp4|webm|mp3|ogg|wav|m4a|pdf|zip|glb|lottie)\b|/_next/|/_nuxt/|/_app/"
)
BUILD_VALUE = re.compile(r"build|hash|revision|commit|release|nonce|(^|-)(v|ver|version|rev|uid|cid|key)$", re.I)
"""Names under which a hash, however short, is the build's."""
GENERATED_CLASS = re.compile(
    r"(css|sc|jsx|svelte|astro|emotion|ng-tns|__className|__variable)[-_](?=[\w-]{5})[\w-]+|jss\d+"
)
GENERATED_ATTRIBUTE = re.compile(
    r"nonce|integrity|data-(v-[0-9a-f]{6,}|astro-cid-\w+|svelte-h|hk|reactid|react-checksum|n-[gp]|dpl-id)"
    r"|_ng(content|host)-.*|ngh|q:(id|key|instance|manifest-hash)"
)
COUNTED_ID = re.compile(
    r"mui-|react-(select|aria|tabs)|ember|mat-|cdk-|headlessui-|radix-|reka-|rc[_-]|downshift-|v-|el-id-|pv_id|bits-"
    r"|ui-id-|floating-ui|tippy-|recharts|highcharts|__BVID__|base-ui-|ngb-|svelte-"
)
_MADE_UP = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?<![0-9a-z])(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{20,}(?![0-9a-z])"
    r"|:[rR][0-9a-zA-Z]{1,12}:|«[rR]\w{1,12}»|_[rR]_[0-9a-zA-Z]{0,12}_"
    r"|(?<=\.js):\d+(?::\d+)?"
)
_MODULE_HASH = re.compile(
    r"^(_[\w-]+)_[a-z0-9]{5}_\d+$|^([A-Za-z][\w-]*[^_]_[A-Za-z][A-Za-z0-9-]*)__[\w+-]{5}$|(-module)__[\w-]{6}(__)"
)
_BUSTER = re.compile(r"[?&](?:(?:v|ver|version|t|ts|_|h|hash|rev|cb|dpl|build)=[\w.:-]*|[0-9a-f]{6,}(?![\w=]))")
_EPOCH = re.compile(r"(?<![\d.])(\d{10})(\d{3}|\.\d+)?(?!\d)")
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d):\d\d(?:\.\d+)?")
_HEX = re.compile(r"\b[0-9a-f]{7,19}\b")
_WORDS = re.compile(r"(?:[a-z]+|[A-Z]+)?(?:[A-Z][a-z]{2,})*[A-Z]{0,4}\d{0,4}|\d+(?:x\d+|[a-z]{1,4})")


@dataclass(frozen=True)
class BuildNoise:
    """What is known of the two builds, as evidence that a value is theirs and not the app's."""

    commits: tuple[str, ...] = ()
    builds: tuple[tuple[datetime, timedelta], ...] = ()
    """When each machine began to build, in its own time zone, and for how long."""

    @classmethod
    def of(cls, run: Run) -> "BuildNoise":
        commits = tuple(build.commit for build in (run.base, run.pr) if build.commit)
        times = run.shard_times or [(run.started, run.clock_start)]
        return cls(commits, tuple((start, max(start, end) - start + timedelta(minutes=2)) for start, end in times))

    def canonical(self, text: str) -> str:
        """The text with everything that is certainly made up replaced by a star."""
        text = _MADE_UP.sub("*", text)
        if not any(map(str.isdigit, text)):
            return text
        text = _EPOCH.sub(lambda match: "*" if self._on_the_day(int(match[1])) else match[0], text)
        text = _HEX.sub(lambda match: "*" if any(one.startswith(match[0]) for one in self.commits) else match[0], text)
        return _CLOCK.sub(lambda match: "*" if self._during_run(int(match[1]), int(match[2])) else match[0], text)

    def same(self, base: str, pr: str) -> bool:
        """Whether two texts or attribute values differ in build noise alone."""
        if base == pr or (base := self.canonical(base)) == (pr := self.canonical(pr)):
            return True
        base_parts, pr_parts = base.split(), pr.split()
        return len(base_parts) == len(pr_parts) and all(map(_same_part, base_parts, pr_parts))

    def _during_run(self, hour: int, minute: int) -> bool:
        # Modulo twelve hours, for clocks with AM and PM. A minute's grace, as the page's clock starts on one.
        return any(
            (hour * 60 + minute - start.hour * 60 - start.minute + 1) % 720 <= span.total_seconds() / 60 + 2
            for local, span in self.builds
            for start in (local, local.astimezone(UTC))
        )

    def _on_the_day(self, epoch: int) -> bool:
        return any(abs(epoch - start.timestamp()) < 86_400 for start, _ in self.builds)


def without_busters(url: str) -> str:
    path = url.partition("?")[0]
    return _BUSTER.sub("", url) if ASSET.search(path) and not path.endswith(".json") else url


def same_but_for_hashes(base: str, pr: str) -> bool:
    """Whether two file or class names differ only where each holds a hash."""
    base_parts, pr_parts = (re.split(r"[/.?&=,\s\"()]", name) for name in (base, pr))
    return len(base_parts) == len(pr_parts) and all(map(_same_segment, base_parts, pr_parts))


def unhashed_class(name: str) -> str:
    """A CSS module's class without its hash, which the shape of the name gives away however it is spelt."""
    return _MODULE_HASH.sub(lambda found: "".join(filter(None, found.groups())), name)


def has_hash(name: str) -> bool:
    return any(map(_ends_in_hash, re.split(r"[/.]", name))) or any(map(looks_random, re.split(r"[-_/.]", name)))


@lru_cache(maxsize=4096)
def looks_random(token: str) -> bool:
    if len(token) < 5 or not re.fullmatch(r"[0-9A-Za-z~]+", token):
        return False
    if token.isdigit():
        return len(token) >= 8 and not re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", token)
    if len(token) >= 6 and re.fullmatch(r"(?=.*\d)[0-9a-f]+", token):
        return True
    return not _WORDS.fullmatch(token) or bool(re.search(r"[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]+$", token))


def _ends_in_hash(segment: str) -> bool:
    """Whether it ends as Vite's names do: in eight characters that may hold - and _, and are not words."""
    ending = re.search(r"(?:^|-)((?=.*[A-Z])[\w-]{8})$", segment)
    word = r"[a-z]{2,}|[a-z]*([A-Z][a-z]{3,})+|[A-Z]{2,}|\d+"
    return bool(ending and not all(re.fullmatch(word, piece) for piece in re.split(r"[-_]", ending[1])))


def _same_part(base: str, pr: str) -> bool:
    if base == pr:
        return True
    if ASSET.search(base) and ASSET.search(pr):
        return same_but_for_hashes(unquote(without_busters(base)), unquote(without_busters(pr)))
    # Outside a file name it takes a long token to be sure: a short one may be a product's or an error's code.
    differing = [(a, b) for a, b in zip(*(re.split(r"([^\w-]+)", part) for part in (base, pr)), strict=False) if a != b]
    return len(base) == len(pr) and all(len(a) >= 20 and _same_segment(a, b) and not a.isalpha() for a, b in differing)


def _same_segment(base: str, pr: str) -> bool:
    if base == pr:
        return True
    if len(base) == len(pr) and base[:-8] == pr[:-8] and (_ends_in_hash(base) or _ends_in_hash(pr)):
        return True
    shared = len(re.sub(r"[^-_]*$", "", base[: Prefix.similarity(base, pr)]))
    base, pr = base[shared:], pr[shared:]
    shared = len(re.sub(r"[^-_]*$", "", base[::-1][: Postfix.similarity(base, pr)]))
    base, pr = base[: len(base) - shared], pr[: len(pr) - shared]
    # A word before a hash is a name, and `card_1x9fz` is not `panel_k27qe`.
    if all(re.match(r"[A-Za-z][a-z]{2,}([A-Z][a-z]+)*[-_]+[^-_]{5}", name) for name in (base, pr)):
        return False
    if len(base) == len(pr):
        # Two hashes differ nearly everywhere. Two product codes need not.
        return Hamming.normalized_distance(base, pr) > 0.5 and (has_hash(base) or has_hash(pr))
    return has_hash(base) and has_hash(pr)
