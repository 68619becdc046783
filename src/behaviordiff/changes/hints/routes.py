"""Guesses from the source which pages there are, and which of them show a file."""

import re
from urllib.parse import unquote

from behaviordiff.changes.files import ChangedFile
from behaviordiff.changes.project import Project
from behaviordiff.changes.syntax.tokens import Code

_ROUTERS = r"@tanstack/\w+-(router|start)|@remix-run/|@react-router/dev"
_FILE_ROUTES = (
    ('"next"', r"(?:^|/)app/(?P<route>(?:.*/)?)(?:page|(?P<layout>layout|template|loading|error))\.(?:[jt]sx?|mdx)$"),
    ("@sveltejs/kit", r"(?:^|/)routes/(?P<route>(?:.*/)?)\+(?:page|(?P<layout>layout|error))[^/]*$"),
    (_ROUTERS, r"(?:^|/)routes/(?P<route>(?:.*[/.])?)(?P<layout>route|__root)\.[jt]sx$"),
    (_ROUTERS, r"(?:^|/)routes/(?P<route>.*?)(?:\.lazy)?\.[jt]sx$"),
    (
        r'"(next|nuxt|astro|gatsby|@docusaurus/core|vite-plugin-pages|unplugin-vue-router)"',
        r"(?:^|/)pages/(?!api/|_)(?P<route>.*)\.(?:[jt]sx?|vue|astro|mdx?)$",
    ),
)
"""What package.json must name, and the path of a route's file. Other apps have folders of these names too."""
_STATIC_ROOT = re.compile(r"^(public|www|site|static|docs|src|dist)/")
_PATH_IN_SOURCE = re.compile(
    r"""(?:\b(?:path|to|href|link|route|redirect)["']?\s*[:=]\s*\{?|\b(?:navigate|goto|push|redirect|Route)\(|"""
    r"""Href\W[^;\n]{0,80}=>|\btitle:[^{}]{0,80}\burl:)\s*["'`](#?/(?!/|api\b)[\w/:#.-]*)["'`]"""
)
_ROUTE_ENTRY = re.compile(r"""\bpath:\s*["'](/[\w/-]*)["']""")
_HASH_ROUTER = re.compile(r"createWebHashHistory\(|createHash(Router|History)\(|<HashRouter|withHashLocation\(")
_GENERIC_WORDS = {
    "src", "app", "index", "page", "route", "component", "feature", "lib", "view", "html", "ui", "main", "layout",
    "tsx", "jsx", "ts", "js", "vue", "svelte", "css", "iframe", "id", "mode", "story", "storie",
}  # fmt: skip
_DEFINITION = re.compile(r"""\b(?:class|def|function|func(?: \([^)]*\))?)\s+(\w+)|["'](/[\w/<>{}:-]+)["']""")
STEM_LETTERS = 5
"""So that `RegistrationForm` leads to `/register`."""
OWN_ROUTE, LAYOUT_ROUTE, ROOT_ROUTE = 3, 1, 0.1
NO_SUCH_PAGE = "/not-found"
"""An address that makes a single-page app show its page for unknown addresses."""


def route_of(path: str, project: Project) -> str | None:
    """Returns the URL that a file stands for. A parameter is `*`, and a layout's URL ends in `/**`."""
    if not path.startswith(project.app_folder):
        return None
    path = path.removeprefix(project.app_folder)
    if path.endswith((".html", ".htm")):
        is_partial = re.search(r"(^|/)(_?(includes|layouts|partials|templates|components)/|app\.html$)", path)
        return None if is_partial else "/" + _STATIC_ROOT.sub("", path).removesuffix("index.html")
    matches = ((needs, re.search(pattern, path)) for needs, pattern in _FILE_ROUTES)
    found = next((match for needs, match in matches if match and re.search(needs, project.manifest)), None)
    if not found:
        return None
    parts = re.split(r"[/.]", re.sub(r"\[[^/]*\]|\$\w*", "*", found["route"]))
    named = [part.rstrip("_") for part in parts if part not in ("", "index") and not re.match(r"[_(@]", part)]
    return "/" + "/".join([*named, "**"] if found.groupdict().get("layout") else named)


def paths_in_source(project: Project) -> list[str]:
    """Returns the file-based routes, and the paths that routers and links name, except those with a parameter."""
    own = {path: text for path, text in project.sources.items() if path.startswith(project.app_folder)}
    routes = [route.removesuffix("/**") or "/" for path in own if (route := route_of(path, project))]
    named = [found for text in own.values() for found in _PATH_IN_SOURCE.findall(text)]
    return [url for url in dict.fromkeys(routes + _addresses([*named, NO_SUCH_PAGE], project)) if "*" not in url]


def routes_declared_at(file: ChangedFile, project: Project) -> list[str]:
    """Returns the routes whose entries in a router changed. Coverage cannot, as every page runs the whole table."""
    paths = [(found.start(), found[1]) for found in _ROUTE_ENTRY.finditer(file.text.value)]
    entries = []
    for token in file.changed if paths else ():
        spans = token.proof.spans if isinstance(token.proof, Code) and token.proof.at_top else ()
        inside = ([path for at, path in paths if start <= at < end] for start, end in spans)
        if len(innermost := next(filter(None, inside), [])) == 1:
            entries += innermost
    return _addresses(list(dict.fromkeys(entries)), project)


def list_definitions(file: ChangedFile) -> list[str]:
    """Returns the names and the addresses that head the server code around each change, such as `GenreDelete`."""
    heads = {token.proof.spans for token in file.changed if isinstance(token.proof, Code)}
    texts = (" ".join(file.text.value[start:end] for start, end in spans) for spans in sorted(heads))
    return list(dict.fromkeys(" ".join(map("".join, _DEFINITION.findall(text))) for text in texts))


def _addresses(paths: list[str], project: Project) -> list[str]:
    """Returns the URL of each path that has no parameter, with `/#/` in front where the app has a hash router."""
    sources = (text for path, text in project.sources.items() if path.startswith(project.app_folder))
    start = "/#/" if paths and any(map(_HASH_ROUTER.search, sources)) else "/"
    return [("/" if url == "/" or "#" in url else start) + url.lstrip("/") for url in paths if ":" not in url]


def relevance(url: str, path: str, project: Project) -> float:
    """Scores how likely a page is to show a file: up to 3 if its route imports it, up to 1 if only names agree."""
    page_words, best = words_of(url), 0.0
    for importer, distance in project.distances(path).items():
        score = len(page_words & words_of(importer.removeprefix(project.app_folder))) / max(1, len(page_words))
        if (route := route_of(importer, project)) and is_route_of(route, url):
            # A root layout, and the page at the root of a single-page app, import everything.
            if route == "/**" or (route == "/" and importer.endswith("html") and distance > 1):
                score += ROOT_ROUTE
            else:
                score += LAYOUT_ROUTE if "**" in route else OWN_ROUTE
        best = max(best, score / (1 + distance / 2))
    # One file of views or forms serves many pages, and only the names in it tell which.
    page_stems = _stems_of(url)
    for stems in map(_stems_of, project.definitions.get(path, ())):
        best = max(best, OWN_ROUTE * len(stems & page_stems) / max(1, len(stems | page_stems)))
    return best


def _stems_of(text: str) -> set[str]:
    return {word[:STEM_LETTERS] for word in words_of(text)}


def is_route_of(route: str, url: str) -> bool:
    pattern = re.escape(_without_suffix(route)).replace(r"/\*\*", "(/.*)?").replace(r"\*", "[^/]+")
    return bool(re.fullmatch(pattern, _without_suffix(unquote(url).partition("?")[0])))


def words_of(text: str) -> set[str]:
    """Returns the telling words of a path, URL or label, in lower case and singular."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", unquote(text))
    return {word.lower().removesuffix("s") for word in words if len(word) > 1} - _GENERIC_WORDS - {"j", "t", "cs"}


def _without_suffix(url: str) -> str:
    return re.sub(r"(/index)?\.html?$", "", url).rstrip("/")
