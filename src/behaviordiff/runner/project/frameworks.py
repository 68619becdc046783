"""What is known of package managers and frameworks, as data."""

from dataclasses import dataclass, field

NODE_ADVICE = "Install Node.js with `sudo apt-get install nodejs npm`, or on macOS with `brew install node`."


@dataclass(frozen=True)
class PackageManager:
    """How one package manager is recognised, installs and keeps its downloads."""

    name: str
    locks: tuple[str, ...]
    install: str
    """Installs exactly what the lock file says."""
    install_unlocked: str
    setup: str
    """The command that installs the manager itself."""
    store: dict[str, str] = field(default_factory=dict)
    """Variables that put its downloads in the cached folder {store}. {scratch} is the side's own."""
    versions: tuple[tuple[str, str], ...] = ()
    """A mark of each lock file format, oldest first, and the version that reads it, for Corepack to provide."""
    takes_turns: bool = False
    """Whether two installs at once would spoil its store."""


_PNPM_SETTINGS = {
    "store_dir": "{store}/store",
    "cache_dir": "{store}/metadata",
    # With hard links, a script that patches a package on one side would patch it on both.
    "package_import_method": "clone-or-copy",
    "side_effects_cache": "false",
}

NPM = PackageManager(
    "npm",
    ("package-lock.json", "npm-shrinkwrap.json"),
    "npm ci",
    "npm install",
    "npm install -g npm",
    {"npm_config_cache": "{store}", "npm_config_prefer_offline": "true", "npm_config_logs_max": "0"},
)
PNPM = PackageManager(
    "pnpm",
    ("pnpm-lock.yaml",),
    "pnpm install --frozen-lockfile",
    "pnpm install",
    "npm install -g pnpm",
    # The prefix changed with pnpm 11.
    {f"{tool}_config_{name}": value for tool in ("npm", "pnpm") for name, value in _PNPM_SETTINGS.items()},
    ((r"lockfileVersion: '?5\.[0-3]", "6"), (r"lockfileVersion: '?5", "7"), (r"lockfileVersion: '?6", "8"), ("", "10")),
)
YARN = PackageManager(
    "yarn",
    ("yarn.lock",),
    "yarn install --frozen-lockfile",
    "yarn install",
    "npm install -g yarn",
    # Yarn 1 trusts its cache blindly and cannot share it, but it checks the tarballs of its mirror.
    {"YARN_YARN_OFFLINE_MIRROR": "{store}", "YARN_CACHE_FOLDER": "{scratch}/yarn"},
    (("", "1"),),
    takes_turns=True,
)
YARN_BERRY = PackageManager(
    "yarn",
    ("yarn.lock",),
    "yarn install --immutable",
    "yarn install --no-immutable",
    "npm install -g corepack",
    {"YARN_GLOBAL_FOLDER": "{store}"},
    ((r"\n  version: [4-6]\n", "3"), (r"\n  version: ", "4"), ("", "4")),
)
BUN = PackageManager(
    "bun", ("bun.lock", "bun.lockb"), "bun install --frozen-lockfile", "bun install", "npm install -g bun"
)
MANAGERS = (PNPM, YARN, BUN, NPM)
"""npm is last, as its lock file is the one that gets left behind by mistake."""


@dataclass(frozen=True)
class Output:
    """One thing that a build may leave behind, and how it is served."""

    proof: str
    """A pattern for a file that is there after the build if this is the case."""
    start: str | None = None
    """The command that serves it. With none, the folder of that file is served as a static site."""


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
        (Output(".output/server/index.mjs", "node .output/server/index.mjs"), Output(".output/public/index.html")),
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
            Output("build/server/index.js", "react-router-serve build/server/index.js"),
            Output("build/client/index.html"),
        ),
    ),
    Framework("Docusaurus", ("@docusaurus/core",), "docusaurus build", (Output("build/404.html"),)),
    Framework(
        "Eleventy",
        ("@11ty/eleventy",),
        "eleventy",
        tuple(Output(f"{folder}/index.html") for folder in ("_site", "dist", "public", "build", "docs", "out")),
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
    r"(next|nuxt|nuxi|astro|react-router|remix|storybook|wrangler) dev",
    r"vite( (dev|serve)\b| -| *$| *[&;|\"'])",
    r"(ng|vue-cli-service|webpack|parcel) serve",
    r"(react-scripts|craco|docusaurus) start",
    r"gatsby develop",
    r"webpack-dev-server|live-server|browser-sync",
    r"eleventy .*--serve",
    r"gulp (watch|serve)",
)
"""Commands that serve a development build."""

PREVIEW_SERVERS = (
    r"(next|nuxt|nuxi) start",
    r"(vite|astro|nuxt|nuxi) preview",
    r"docusaurus serve",
    r"react-router-serve|serve|http-server|sirv",
)
"""Commands that do what the table does, but may not take their port from $PORT."""
