"""What the config leaves out is worked out from the project's files."""

import pytest
from runner.projects import write

from behaviordiff.config.settings import Config
from behaviordiff.runner.stacks.node.recipe import find_output, is_dev_server, write_recipe


def package(*dependencies, **scripts):
    return {"package.json": {"dependencies": dict.fromkeys(dependencies, "*"), "scripts": scripts}}


def recipe(folder, files, app=".", **config):
    return write_recipe(write(folder, files), folder / app, Config(**config))


def served(chosen):
    output, folder = find_output(chosen) or (None, None)
    return chosen.start if output is None else output.start or f"folder {folder.relative_to(chosen.project.folder)}"


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({"package-lock.json": ""}, "npm ci"),
        ({"pnpm-lock.yaml": "", "package-lock.json": ""}, "pnpm install --frozen-lockfile"),
        ({"yarn.lock": "# yarn lockfile v1"}, "yarn install --frozen-lockfile"),
        ({"yarn.lock": "#\n__metadata:\n  version: 8\n"}, "yarn install --immutable"),
        ({"bun.lockb": ""}, "bun install --frozen-lockfile --backend=copyfile"),
        ({}, "npm install"),
    ],
)
def test_manager_from_the_lock_file(tmp_path, files, install):
    chosen = recipe(tmp_path, package("express", build="make", start="node .") | files)
    name = install.split()[0]
    assert (chosen.install, chosen.build, chosen.start) == (install, f"{name} run build", f"{name} run start")


def test_package_manager_field_beats_a_stray_lock_file(tmp_path):
    files = {"package.json": {"packageManager": "npm@11.0.0"}, "package-lock.json": "", "yarn.lock": ""}
    assert recipe(tmp_path, files).install == "npm ci"


def test_workspace_is_installed_from_its_root(tmp_path):
    files = {
        "pnpm-workspace.yaml": "",
        "pnpm-lock.yaml": "",
        "apps/web/package.json": {"scripts": {"build": "next build"}},
    }
    chosen = recipe(tmp_path, files, "apps/web")
    assert (chosen.install_folder, chosen.build, chosen.project.framework.name) == (
        tmp_path,
        "pnpm run build",
        "Next.js",
    )


def test_lock_file_of_an_unrelated_parent_is_not_used(tmp_path):
    files = {"package.json": {}, "yarn.lock": "", "site/package.json": package("vite")["package.json"]}
    chosen = recipe(tmp_path, files, "site")
    assert (chosen.install, chosen.install_folder) == ("npm install", tmp_path / "site")


def test_nothing_is_installed_for_files_that_are_served_as_they_are(tmp_path):
    for index, files in enumerate([{}, package("gulp", start="gulp watch")]):
        chosen = recipe(tmp_path / str(index), files, static=".")
        assert (chosen.install, chosen.build) == ("", "")


@pytest.mark.parametrize(
    ("files", "built", "expected"),
    [
        (package("vite", build="vite build", start="vite"), "dist/index.html", "folder dist"),
        (package("vite", build="vite build"), "vite.config.ts", "vite preview --port $PORT --strictPort"),
        (package("vite", "express", start="node server.mjs"), "dist/index.html", "npm run start"),
        (package("next", start="next start -p 3000"), ".next/BUILD_ID", "next start --port $PORT"),
        (package("next", start="prisma migrate deploy && next start"), ".next/BUILD_ID", "npm run start"),
        (package("next", start="next start"), "out/index.html", "folder out"),
        (
            package("vite", "@sveltejs/kit", build="vite build"),
            ".svelte-kit/output/server/index.js",
            "vite preview --port $PORT --strictPort",
        ),
        (package("@11ty/eleventy", start="npx @11ty/eleventy --serve"), "_site/index.html", "folder _site"),
        (package("@angular/cli", start="ng serve"), "dist/shop/browser/index.html", "folder dist/shop/browser"),
        (package("react-scripts", start="react-scripts start"), "build/index.html", "folder build"),
        (package("astro", start="npm run dev", dev="astro dev"), "dist/index.html", "folder dist"),
        (package("webpack", build="webpack", start="webpack serve"), "dist/index.html", "folder dist"),
        (package("webpack", build="webpack", start="webpack serve"), "index.html", "npm run start"),
        (
            package("storybook", "vite") | {".storybook/main.js": ""},
            "storybook-static/iframe.html",
            "folder storybook-static",
        ),
        (package("storybook", "vite") | {".storybook/main.js": "", "index.html": ""}, "dist/index.html", "folder dist"),
        ({}, "public/index.html", "folder public"),
    ],
)
def test_how_the_production_build_is_served(tmp_path, files, built, expected):
    chosen = recipe(tmp_path, files)
    write(tmp_path, {built: ""})
    assert served(chosen) == expected


@pytest.mark.parametrize(
    ("ssr", "expected"), [("false", "folder build/client"), ("true", "react-router-serve build/server/index.js")]
)
def test_react_routers_server_is_started_only_if_the_app_has_one(tmp_path, ssr, expected):
    built = {"build/server/index.js": "", "build/client/index.html": f'<script>context = {{"ssr":{ssr}}}</script>'}
    assert served(recipe(tmp_path, package("@react-router/dev") | built)) == expected


def test_framework_is_built_without_a_build_script_unless_the_app_serves_itself(tmp_path):
    assert recipe(tmp_path, package("vite")).build == "vite build"
    assert recipe(tmp_path, package("vite", start="node api.js")).build == ""


def test_what_the_user_sets_wins(tmp_path):
    files = package("vite", build="vite build") | {"package-lock.json": "", "dist/index.html": ""}
    chosen = recipe(tmp_path, files, commands={"install": "", "build": "make", "start": "./serve"})
    assert (chosen.install, chosen.build, served(chosen)) == ("", "make", "./serve")


@pytest.mark.parametrize(
    ("tool", "start", "built", "expected"),
    [
        ("next", "next", ".next/BUILD_ID", "next start --port $PORT"),
        ("nuxt", "nuxt", ".output/server/index.mjs", "node .output/server/index.mjs"),
        ("nuxt", "nuxt", ".nuxt/dist/server/index.spa.html", "nuxt start --port $PORT"),
        ("parcel", "parcel index.html", "dist/index.html", "folder dist"),
        ("@angular/cli", "ng s", "dist/shop/browser/index.html", "folder dist/shop/browser"),
        ("@angular/cli", "ng dev", "dist/shop/browser/index.html", "folder dist/shop/browser"),
        ("webpack", "webpack s", "dist/index.html", "folder dist"),
    ],
)
def test_build_is_served_in_place_of_a_development_server(tmp_path, tool, start, built, expected):
    assert served(recipe(tmp_path, package(tool, build="make", start=start) | {built: ""})) == expected


SCRIPTS = {"start": "pnpm run dev", "dev": "next dev && npm start", "watch:app": "vite", "nuxt": "node app.js"}


@pytest.mark.parametrize(
    "command",
    [
        "npm start",
        "vite --port $PORT",
        "vite playground",
        "vite --mode preview",
        "next -p $PORT",
        "next ./web",
        "NODE_OPTIONS='--inspect --trace-warnings' next",
        "cross-env A=1 npx --yes next",
        "dotenv -e .env.test -- next",
        "doppler run -- next dev",
        "node --inspect node_modules/.bin/next",
        "node node_modules/vite/bin/vite.js",
        "yarn parcel src/*.html --open",
        "bunx --bun vite",
        "rm -rf dist&&parcel",
        "cd web\nnuxt",
        'concurrently -k "node api.js" "vite"',
        "concurrently npm:watch:*",
        "run-p api watch:*",
        "node --run dev",
        "webpack-cli server --open",
        "rspack dev",
        "rsbuild --open",
        "next dev --name 'unclosed",
    ],
)
def test_development_server(command):
    assert is_dev_server(command, SCRIPTS)


@pytest.mark.parametrize(
    "command",
    [
        "",
        "vite preview",
        "vite --config web.js preview",
        "vite build && node server.js",
        "vite-node server.ts",
        "node invite",
        "node server.js --bundler vite",
        "npm run build:vite && node .",
        "next start",
        "next-sitemap && node .",
        "node next",
        "cd next && node .",
        'pm2-runtime start app.js --name "next"',
        "nuxt prepare && node .",
        "yarn nuxt",
        "parcel build index.html && node .",
        "ng serve-ssr",
        "webpack server.js && node dist/main.js",
        "webpack --env dev && node .",
    ],
)
def test_not_a_development_server(command):
    assert not is_dev_server(command, SCRIPTS)
