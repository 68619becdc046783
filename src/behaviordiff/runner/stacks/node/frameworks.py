"""What is known of frameworks, as data."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Output:
    """One thing that a build may leave behind, and how it is served."""

    proof: str
    """A pattern for a file that is there after the build if this is the case."""
    start: str | None = None
    """The command that serves it. With none, the folder of that file is served as a static site."""
    mark: bytes = b""
    """What that file must hold."""


@dataclass(frozen=True)
class Framework:
    """How one framework is recognised and built, and what its build writes."""

    name: str
    packages: tuple[str, ...]
    """Any of these among the dependencies identifies it."""
    build: str
    """For a project with no build script."""
    outputs: tuple[Output, ...]
    """The first that is found is served."""
    env: dict[str, str] = field(default_factory=dict)
    publishes_docs: bool = False
    """Whether it makes pages of Markdown files."""


FRAMEWORKS = (
    Framework(
        "Next.js",
        ("next",),
        "next build",
        (Output("out/index.html"), Output("*/BUILD_ID", "next start --port $PORT")),
    ),
    Framework(
        "Nuxt",
        ("nuxt",),
        "nuxt build",
        (
            Output(".output/server/index.mjs", "node .output/server/index.mjs"),
            Output(".output/public/index.html"),
            # Nuxt 2.
            Output("dist/200.html"),
            Output(".nuxt/dist/server/index.spa.html", "nuxt start --port $PORT"),
        ),
    ),
    Framework(
        "SvelteKit",
        ("@sveltejs/kit",),
        "vite build",
        (Output(".svelte-kit/output/server/index.js", "vite preview --port $PORT --strictPort"),),
        # Its Node server takes itself to be on https, and would refuse the browser's forms.
        {"ORIGIN": "$BEHAVIORDIFF_URL"},
    ),
    Framework(
        "Astro",
        ("astro",),
        "astro build",
        (Output("dist/server/entry.mjs", "astro preview --port $PORT"), Output("dist/index.html")),
    ),
    Framework(
        "Angular",
        ("@angular/cli",),
        "ng build",
        (
            Output("dist/*/server/server.mjs", "node dist/*/server/server.mjs"),
            Output("dist/*/browser/index.html"),
            Output("dist/browser/index.html"),
            Output("dist/*/index.html"),
            Output("dist/index.html"),
        ),
        {"NG_ALLOWED_HOSTS": "localhost"},
    ),
    Framework(
        "React Router",
        ("@react-router/dev",),
        "react-router build",
        (
            # From version 8, a single-page app keeps the server build that prerendered it.
            Output("build/client/index.html", mark=b'"ssr":false'),
            Output("build/server/index.js", "react-router-serve build/server/index.js"),
            Output("build/client/index.html"),
        ),
    ),
    Framework(
        "Docusaurus", ("@docusaurus/core",), "docusaurus build", (Output("build/404.html"),), publishes_docs=True
    ),
    Framework(
        "Eleventy",
        ("@11ty/eleventy",),
        "eleventy",
        tuple(Output(f"{folder}/index.html") for folder in ("_site", "dist", "public", "build", "docs", "out")),
        publishes_docs=True,
    ),
    Framework(
        "Create React App",
        ("react-scripts",),
        "react-scripts build",
        (Output("build/index.html"),),
        # Under CI it fails the build for a lint warning, which says nothing of behaviour.
        {"CI": "false"},
    ),
    # Most of the others are built on Vite, so it comes after them.
    Framework(
        "Vite",
        ("vite",),
        "vite build",
        (Output("dist/index.html"), Output("vite.config.*", "vite preview --port $PORT --strictPort")),
    ),
)

STORYBOOK = Framework("Storybook", ("storybook",), "storybook build", (Output("storybook-static/iframe.html"),))

BUILT_SITES = tuple(Output(f"{folder}/index.html") for folder in ("dist", "build", "out", "_site"))
"""Where tools that are not in the table tend to put a site."""
PLAIN_SITES = tuple(Output(f"{folder}/index.html") for folder in (".", "public", "docs", "www", "site"))

DEV_SERVERS = (
    r"(next|nuxt|nuxi|astro|react-router|remix|storybook|wrangler|vite|rsbuild) (vite:)?dev",
    r"(ng|webpack|webpack-cli|rspack) (serve|server|s|dev)( |$)",
    r"(vite|vue-cli-service|parcel) serve",
    r"(react-scripts|react-app-rewired|craco|docusaurus) start",
    r"gatsby develop",
    r"webpack-dev-server|live-server|browser-sync",
    r"eleventy .*--serve",
    r"gulp (watch|serve)",
    # These serve unless they are told to do something else.
    r"^(vite|parcel|rsbuild)(?!.*(?<! --mode) (build|preview|optimize|watch|inspect)( |$))( |$)",
    r"^(next|nuxt)($| -| \S*[./])",
)
"""Commands that serve a development build."""

PREVIEW_SERVERS = (
    r"(next|nuxt|nuxi) start",
    r"(vite|astro|nuxt|nuxi) preview",
    r"docusaurus serve",
    r"react-router-serve|serve|http-server|sirv",
)
"""Commands that do what the table does, but may not take their port from $PORT."""
