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
_TEST_FILE = re.compile(r"\.(test|spec|cy)\.[cm]?[jt]sx?$|(^|/)test_\w+\.py$|_(test|spec)\.\w+$|(^|/)__\w+__/")
_TEST_FOLDER = re.compile(r"(^|/)(tests?|e2e|cypress|spec)/")
_SERVED = re.compile(r"(^|/)(public|static|pages|routes|content)/|(^|/)(page|route)\.\w+$")
"""Where a file is part of the site, whatever it is called."""
_DOCS = re.compile(
    r"\.(md|markdown|rst|adoc|map)$|\.d\.[cm]?ts$|(^|/)(?!robots)[^/]*\.txt$|^docs?/.*\.(png|jpe?g|gif|svg)$", re.I
)
_ABOUT_THE_PROJECT = re.compile(
    r"(^|/)(readme|changelog|contributing|licen[cs]e|notice|authors|codeowners)(\.(md|mdx|txt|rst))?$", re.I
)
_TOOLING = re.compile(
    r"(^|/)(\.(?!env|babelrc|browserslistrc|nvmrc|node-version|npmrc|htaccess|well-known|storybook|eleventy|server|client|vitepress)[^/]+(/|$)"
    r"|(behaviordiff|eslint|prettier|stylelint|jest|vitest|playwright|cypress|knip|commitlint)\.[^/]*$"
    r"|(biome|renovate)\.json\w?$|\.env\.(example|sample)|[^/]*\.har(\.zip)?$|[^/]*\.(dist|egg)-info/|[^/]*\.pyi$|py\.typed$)"
)
_BUILD = re.compile(
    r"(^|/)(package\.json|package-lock\.json|pnpm-[\w-]+\.yaml|yarn\.lock|bun\.lockb?|[jt]sconfig[\w.-]*\.json"
    r"|(vite|next|nuxt|svelte|astro|webpack|rollup|babel|postcss|tailwind|docusaurus|react-router|eleventy)\.config\.\w+"
    r"|angular\.json|pyproject\.toml|setup\.(py|cfg)|requirements[\w-]*\.txt|Dockerfile|\.[^/]+)$"
)
_CONTENT = re.compile(r"(^|/)(content|_?posts|blog|pages|routes)/.*\.md$")


def kind_of(path: str, markdown_is_content: bool = False, imported: bool = False) -> Kind:
    """`markdown_is_content` is for a site that is generated from its docs. What the app imports is never inert."""
    suffix = PurePosixPath(path).suffix.lower()
    used = imported or bool(_SERVED.search(path))
    if not imported and (_TEST_FILE.search(path) or _TOOLING.search(path) or path.endswith((".d.ts", ".map"))):
        return "inert"
    if not used and (_TEST_FOLDER.search(path) or _ABOUT_THE_PROJECT.search(path)):
        return "inert"
    if _BUILD.search(path):
        return "build"
    if suffix in MARKUP or (suffix == ".md" and (markdown_is_content or imported or _CONTENT.search(path))):
        return "inert" if path.lower().endswith("readme.md") and not imported else "markup"
    if _DOCS.search(path) and not (used and suffix != ".md"):
        return "inert"
    if suffix in SCRIPTS:
        return "inert" if path.endswith(".d.ts") else "script"
    return "style" if suffix in STYLES else "asset" if _ASSET.search(path) else "other"
