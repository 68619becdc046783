"""Tells from its path what sort of file a changed file is."""

import re
from pathlib import PurePosixPath
from typing import Literal

Kind = Literal["script", "style", "markup", "asset", "build", "other", "inert"]
"""`build` is what configures a build, `other` what cannot be measured, and `inert` what never reaches a visitor."""

SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
STYLES = (".css", ".scss", ".less", ".pcss")
MARKUP = (".html", ".htm", ".vue", ".svelte", ".astro", ".mdx", ".ejs", ".njk", ".hbs", ".handlebars", ".mustache",
          ".liquid", ".jinja", ".j2", ".twig", ".erb")  # fmt: skip
_ASSET = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|svg|ico|woff2?|[ot]tf|mp[34]|webm|json|webmanifest|wasm|csv|xml)$", re.I
)
_TESTS = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__snapshots__|e2e|cypress|spec)/|[._-](test|spec|cy)\.\w+$|(^|/)test_\w+\.py$"
)
_DOCS = re.compile(
    r"\.(md|markdown|rst|adoc|map)$|\.d\.[cm]?ts$|(^|/)(?!robots)[^/]*\.txt$|^docs?/.*\.(png|jpe?g|gif|svg)$", re.I
)
_ABOUT_THE_PROJECT = re.compile(
    r"(^|/)(readme|changelog|contributing|licen[cs]e|notice|authors|codeowners)(\.\w+)?$", re.I
)
_TOOLING = re.compile(
    r"(^|/)(\.(?!env|babelrc|browserslistrc|nvmrc|node-version|npmrc|htaccess|well-known|storybook|eleventy)[^/]+(/|$)"
    r"|(behaviordiff|eslint|prettier|stylelint|jest|vitest|playwright|cypress|knip|commitlint)\.[^/]*$"
    r"|(biome|renovate)\.json\w?$|\.env\.(example|sample))"
)
_BUILD = re.compile(
    r"(^|/)(package\.json|package-lock\.json|pnpm-[\w-]+\.yaml|yarn\.lock|bun\.lockb?|[jt]sconfig[\w.-]*\.json"
    r"|(vite|next|nuxt|svelte|astro|webpack|rollup|babel|postcss|tailwind|docusaurus|react-router|eleventy)\.config\.\w+"
    r"|angular\.json|requirements[\w-]*\.txt|Dockerfile|\.[^/]+)$"
)
_CONTENT = re.compile(r"(^|/)(content|_?posts|blog|pages|routes)/.*\.md$")


def kind_of(path: str, markdown_is_content: bool = False) -> Kind:
    """`markdown_is_content` is for a site that is generated from its docs."""
    suffix = PurePosixPath(path).suffix.lower()
    is_route = re.search(r"(^|/)(\+?page|route)\.\w+$", path)
    if _ABOUT_THE_PROJECT.search(path) and suffix not in (*SCRIPTS, *MARKUP, *STYLES):
        return "inert"
    if (_TESTS.search(path) and not is_route) or _TOOLING.search(path):
        return "inert"
    if _BUILD.search(path):
        return "build"
    if suffix in MARKUP or _CONTENT.search(path) or (markdown_is_content and suffix == ".md"):
        return "markup"
    if _DOCS.search(path):
        return "inert"
    return (
        "script" if suffix in SCRIPTS else "style" if suffix in STYLES else "asset" if _ASSET.search(path) else "other"
    )
