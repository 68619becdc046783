"""Recognises the names that a build makes up for its own files, classes and ids.

Looks prove nothing, so nothing here may be asked about what a visitor reads, follows or sends.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

from rapidfuzz.distance import Hamming, Postfix, Prefix

GENERATED_CLASS = re.compile(
    r"(css|sc|jsx|svelte|astro|emotion|ng-tns|__className|__variable)[-_](?=[\w-]{5})[\w-]+|jss\d+"
)
GENERATED_ATTRIBUTE = re.compile(
    r"nonce|integrity|data-(v-[0-9a-f]{6,}|astro-cid-\w+|svelte-h|hk|reactid|react-checksum|n-[gp]|dpl-id)"
    r"|_ng(content|host)-.*|ngh|q:(id|key|instance|manifest-hash)"
)
BUILD_ID = re.compile(r"build|revision|commit|release", re.I)
"""The name of something that holds the build's own id."""
COUNTED_ID = re.compile(
    r"mui-|react-(select|aria|tabs)|ember|mat-|cdk-|headlessui-|radix-|reka-|rc[_-]|downshift-|v-|el-id-|pv_id|bits-"
    r"|ui-id-|floating-ui|tippy-|recharts|highcharts|__BVID__|base-ui-|ngb-|svelte-"
)
_MODULE_HASH = re.compile(
    r"^(_[\w-]+)_[a-z0-9]{5}_\d+$|^([A-Za-z][\w-]*[^_]_[A-Za-z][A-Za-z0-9-]*)__[\w+-]{5}$|(-module)__[\w-]{6}(__)"
)
_BUSTER = re.compile(r"[?&](?:(?:v|ver|version|t|ts|_|h|hash|rev|cb|dpl|build)=[\w.:-]*|[0-9a-f]{6,}(?![\w=]))")
_WORDS = re.compile(r"(?:[a-z]+|[A-Z]+)?(?:[A-Z][a-z]{2,})*[A-Z]{0,4}\d{0,4}|\d+(?:x\d+|[a-z]{1,4})")
_REACT_ID = re.compile(r"(?<![A-Za-z0-9])(:[rR][0-9a-vH]{1,12}:|«[rR]\w{1,12}»|_[rR]_[0-9a-vH]{0,12}_)")
_CODE = re.compile(r"\.(m?js|css|map|wasm)\b")
_EMBEDDED = re.compile(
    r"\.(webmanifest|png|jpe?g|gif|webp|avif|svg|ico|woff2?|ttf|otf|eot|mp4|webm|mp3|ogg|wav|m4a|glb|lottie)\b"
    r"|/(assets|static)/[^?]*\.json\b"
)
_BUNDLER_FOLDER = re.compile(r"/(_next/(static|data)|_nuxt|_app/immutable|_astro)/")
_NEXT_DATA = re.compile(r"/_next/data/[^/]+")
"""The build's id, after which comes the path of a page."""
_WORDS_AND_A_NUMBER = re.compile(r"[a-z]{3,}\d{1,2}[a-z]{3,}")


def names_a_file(text: str) -> bool:
    """Tells whether the text holds the address of a script, a style sheet, or something that a page embeds."""
    return any(pattern.search(text) for pattern in (_CODE, _EMBEDDED, _BUNDLER_FOLDER))


def is_built_file(path: str) -> bool:
    """Tells whether a bundler named the file. A name such as `html2canvas.js` only looks hashed."""
    name = path.rpartition("/")[2].rpartition(".")[0]
    has_own_name = re.search(r".[-_.].", name) and has_hash(_WORDS_AND_A_NUMBER.sub("", name))
    return bool(_BUNDLER_FOLDER.search(path) or has_own_name or re.search(r"\b(?=[a-f]*\d)[0-9a-f]{8,}\b", path))


def same_files(base: str, pr: str) -> bool:
    """Whether two values differ only in the hashes of the files that they name."""
    base_parts, pr_parts = base.split(), pr.split()
    return len(base_parts) == len(pr_parts) and all(map(_same_file, base_parts, pr_parts))


def without_cache_busters(url: str) -> str:
    return _BUSTER.sub("", url) if names_a_file(url.partition("?")[0]) else url


def without_react_ids(value: str) -> str:
    return _REACT_ID.sub("*", value)


def same_but_for_hashes(base: str, pr: str) -> bool:
    """Whether two file or class names differ only where each holds a hash."""
    base_parts, pr_parts = (re.split(r"[/.?&=,\s\"()]", name) for name in (base, pr))
    return len(base_parts) == len(pr_parts) and all(map(_same_segment, base_parts, pr_parts))


def unhashed_class(name: str) -> str:
    """Returns a CSS module's class without its hash, which is found by the shape of the name."""
    return _MODULE_HASH.sub(lambda found: "".join(filter(None, found.groups())), name)


def has_hash(name: str) -> bool:
    return any(map(_ends_in_hash, re.split(r"[/.]", name))) or any(map(looks_random, re.split(r"[-_/.]", name)))


@lru_cache(maxsize=4096)
def looks_random(token: str) -> bool:
    """Tells whether a token looks like a hash or an id, rather than words, a size or a date."""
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


def _same_file(base: str, pr: str) -> bool:
    if base == pr or not (names_a_file(unquote(base)) and names_a_file(unquote(pr))):
        return base == pr
    base, pr = (unquote(without_cache_busters(url)) for url in (base, pr))
    if _NEXT_DATA.search(base):
        return _NEXT_DATA.sub("", base) == _NEXT_DATA.sub("", pr)
    if base == pr or _CODE.search(base) or _BUNDLER_FOLDER.search(base):
        return same_but_for_hashes(base, pr)
    # A picture keeps its folder and its name, and a hash has one length.
    shared = base[: Prefix.similarity(base, pr)]
    keeps_name = re.search(r"[^/][-.][^/]*$", shared) and "/" not in base[len(shared) :].partition("&")[0]
    return bool(keeps_name) and len(base) == len(pr) and same_but_for_hashes(base, pr)


def _same_segment(base: str, pr: str) -> bool:
    """Tells whether two parts of a name are equal, or differ only in a hash."""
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
