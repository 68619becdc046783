"""Real commands and servers: what reaches them, how they fail, and that none is left behind."""

import asyncio
import socket
import time

import psutil
import pytest
from runner.projects import CONFIG, PYTHON, SERVER, START, get, sides, write

from behaviordiff.model.failure import RunError
from behaviordiff.runner.checkout.sides import check_out
from behaviordiff.runner.serving.descendants import is_alive
from behaviordiff.runner.serving.processes import Command, stop
from behaviordiff.runner.serving.servers import serve

pytestmark = pytest.mark.slow

DETACH = f"{PYTHON} -S -c 'import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)'"


def app(start=START, build=None, **settings):
    commands = {"start": start} | ({"build": build} if build else {})
    return {"server.py": SERVER, CONFIG: {"commands": commands, **settings}}


def failure(checkouts, logs):
    began = time.monotonic()
    with pytest.raises(RunError) as raised:
        get(checkouts, logs)
    assert time.monotonic() - began < 20
    return raised.value.failure


def alive(pid):
    try:
        return is_alive(psutil.Process(int(pid)))
    except psutil.NoSuchProcess:
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


def test_two_servers_with_one_origin(tmp_path):
    env = {"WORD": {"base": "old", "pr": "$BEHAVIORDIFF_SIDE@$BEHAVIORDIFF_URL"}}
    running, answers = get(sides(tmp_path, app(env=env, basePath="/shop")), tmp_path)
    assert answers["base"].text.split()[1:] == ["localhost:3000", "old"]
    assert answers["pr"].text.split()[1:] == ["localhost:3000", "pr@http://localhost:3000/shop"]
    assert running.servers["base"].address != running.servers["pr"].address
    assert running.seconds["start"] > 0
    assert running.warnings == []


def test_configured_ports(tmp_path):
    ports = {"base": free_port(), "pr": free_port()}
    running, _ = get(sides(tmp_path, app(ports=ports)), tmp_path)
    assert {side: server.address[1] for side, server in running.servers.items()} == ports
    assert running.servers["pr"].origin == f"http://localhost:{ports['base']}"


def test_server_on_ipv6_only(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    running, _ = get(sides(tmp_path, app(env={"BIND": "::1"})), tmp_path)
    assert running.servers["pr"].address[0] == "::1"


@pytest.mark.parametrize(
    "start",
    [f"sh -c '{START} & wait'", f"{START} &", f"{DETACH} {START}", f"env -i PORT=$PORT {START} &"],
    ids=["grandchild", "background", "daemon", "no environment"],
)
def test_no_server_outlives_the_run(tmp_path, start):
    _, answers = get(sides(tmp_path, app(start)), tmp_path)
    assert not any(alive(answer.text.split()[0]) for answer in answers.values())


def test_cancelling_ends_a_build_that_ignores_signals(tmp_path):
    pids = write(tmp_path / "pids", {})
    checkouts = sides(tmp_path, app(build=f"trap '' TERM; sleep 600 & touch {pids}/$!; wait"))

    async def cancel():
        task = asyncio.create_task(serve(checkouts, tmp_path, print).__aenter__())
        while len(list(pids.iterdir())) < 2:
            await asyncio.sleep(0.02)
        began = time.monotonic()
        while not task.done():
            task.cancel()
            await asyncio.sleep(0)
        assert task.cancelled()
        return time.monotonic() - began

    assert asyncio.run(cancel()) < 15
    assert not any(alive(pid.name) for pid in pids.iterdir())


def test_failed_build_is_reported_without_waiting_for_the_other_side(tmp_path):
    build = "printf '\\033[31mcannot resolve ./Basket\\033[0m'; exit 3"
    failed = failure(sides(tmp_path, app(build="sleep 600"), pr=app(build=build)), tmp_path)
    assert (failed.side, failed.step, failed.command) == ("pr", "build", build)
    assert failed.log_tail == "cannot resolve ./Basket"
    assert "status 3" in failed.message
    assert (tmp_path / "pr-build.log").read_text().endswith("\ncannot resolve ./Basket")


@pytest.mark.parametrize("status", [0, 1])
def test_server_that_exits_at_once(tmp_path, status):
    failed = failure(sides(tmp_path, app(), base=app(f"echo DATABASE_URL is not set; exit {status}")), tmp_path)
    assert (failed.side, failed.step, failed.log_tail) == ("base", "start", "DATABASE_URL is not set")
    assert "its own config" in failed.advice


def test_server_that_never_gets_healthy(tmp_path):
    sick = app(env={"STATUS": "503"}, healthCheck={"path": "health", "timeout": 3})
    failed = failure(sides(tmp_path, app(), pr=sick), tmp_path)
    assert failed.message == "The pr server was not ready after 3 s: /health answered 503."


@pytest.mark.parametrize("status", [404, 500])
def test_broken_home_page_is_left_to_the_comparison(tmp_path, monkeypatch, status):
    monkeypatch.setattr("behaviordiff.runner.serving.health.WARM_UP_SECONDS", 0.1)
    _, answers = get(sides(tmp_path, app(), pr=app(env={"STATUS": status})), tmp_path)
    assert answers["pr"].status_code == status


def test_server_that_ignores_its_port(tmp_path):
    port = free_port()
    failed = failure(sides(tmp_path, app(), pr=app(f"PORT={port} {START}", healthCheck={"timeout": 3})), tmp_path)
    assert f"listens on port {port} in place of" in failed.message


def test_side_is_not_compared_with_itself(tmp_path):
    port = free_port()
    thief = app(f"PORT={port} {START}", ports={"base": port})
    failed = failure(sides(tmp_path, thief, base=app("sleep 600")), tmp_path)
    assert failed.message == f"The pr server took port {port}, which is the base side's."


def test_busy_port_is_an_error_before_anything_is_built(tmp_path, host):
    port = host({"/": ""}).server_port
    failed = failure(sides(tmp_path, app(build="true", ports={"pr": port})), tmp_path / "logs")
    assert f"cannot have port {port}" in failed.message
    assert not any((tmp_path / "logs").iterdir())


def test_side_is_not_compared_with_a_stranger(tmp_path):
    port, strangers = free_port(), []
    checkouts = sides(tmp_path, app(), pr=app("sleep 600", ports={"pr": port}, healthCheck={"timeout": 0.5}))

    def take_the_port(line):
        if line.startswith("pr: start"):
            strangers.append(socket.create_server(("127.0.0.1", port)))

    with pytest.raises(RunError, match="a program that the run did not start"):
        asyncio.run(serve(checkouts, tmp_path, take_the_port).__aenter__())
    strangers[0].close()


def test_death_during_the_run_is_seen_even_if_the_shell_lives(tmp_path):
    async def kill_pr():
        async with serve(sides(tmp_path, app(f"{START} & echo $!; sleep 600")), tmp_path, print) as running:
            running.check()
            psutil.Process(int((tmp_path / "pr-start.log").read_text().splitlines()[1])).kill()
            with pytest.raises(RunError, match="pr server died"):
                await asyncio.wait_for(running.watch(until=asyncio.Future()), 5)
            with pytest.raises(RunError, match="pr server died"):
                running.check()

    asyncio.run(kill_pr())


def test_tokens_reach_no_command_and_secrets_no_log(tmp_path, monkeypatch):
    withheld = ["GITHUB_TOKEN", "GH_TOKEN", "INPUT_CONFIG", "ACTIONS_RUNTIME_URL", "GITHUB_ENV", "GITHUB_OUTPUT"]
    given = {"NPM_TOKEN": "example-npm-value", "SIGNING_KEY": "first-line\nsecond-line", "API_HOST": "api.example"}
    for name, value in (dict.fromkeys(withheld, "example-job-value") | given).items():
        monkeypatch.setenv(name, value)
    build = 'test "$NPM_TOKEN" = example-npm-value && env'
    get(sides(tmp_path, app(build=build)), tmp_path, "/api/me?page=2&access_token=example-query")
    log = (tmp_path / "pr-build.log").read_text()
    assert "API_HOST=api.example" in log
    assert "NPM_TOKEN=[hidden:" in log
    assert not [word for word in [*withheld, "example-npm-value", "second-line"] if word in log]
    assert "/api/me?page=2&access_token=[hidden:" in (tmp_path / "pr-start.log").read_text()


def test_endless_output_is_cut_but_keeps_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr("behaviordiff.runner.serving.processes.MAX_LOG_BYTES", 1000)
    failed = failure(sides(tmp_path, app(), pr=app(build="seq 50000; false")), tmp_path)
    assert failed.log_tail.endswith("\n50000")
    assert (tmp_path / "pr-build.log").stat().st_size < 100_000


def test_the_end_of_a_log_is_kept_however_slowly_it_is_redacted(tmp_path):
    def slowly(text):
        time.sleep(0.8 if "ink" in text else 0)
        return text

    command = Command("echo out of $WHAT", tmp_path, {"WHAT": "ink"}, tmp_path / "log", slowly)
    asyncio.run(command.finish())
    stop([command])
    assert command.log_tail() == "out of ink"


def test_sides_given_as_urls(tmp_path, host):
    origin = f"http://127.0.0.1:{host({'/app/': 'preview'}).server_port}"
    write(tmp_path / "old", app())
    running, answers = get(check_out("old", f"{origin}/app/", tmp_path, write(tmp_path / "w", {}), None), tmp_path)
    server = running.servers["pr"]
    assert (server.origin, server.address, server.prefix, answers["pr"].text) == (origin, None, "/app", "preview")


def test_url_with_nothing_behind_it(tmp_path, monkeypatch):
    monkeypatch.setattr("behaviordiff.runner.serving.deployments.REFUSAL_SECONDS", 0)
    url = f"http://127.0.0.1:{free_port()}"
    assert "gave no answer" in failure(check_out(url, url, tmp_path, tmp_path, None), tmp_path).message


@pytest.mark.parametrize(("folder", "words"), [("..", "leads out"), ("link", "leads out"), ("dist", "no folder dist")])
def test_static_folder_must_be_in_the_checkout(tmp_path, folder, words):
    config = {"static": folder, "commands": {"build": f"ln -s {tmp_path} link"}}
    assert words in failure(sides(tmp_path, {CONFIG: config}), tmp_path).message


def test_nothing_to_serve(tmp_path):
    assert "commands.start" in failure(sides(tmp_path, {"README.md": ""}), tmp_path).advice


def test_dev_server_is_warned_of(tmp_path):
    running, _ = get(sides(tmp_path, app(f"vite() {{ {START}; }}; vite --port $PORT")), tmp_path)
    assert len(running.warnings) == 1
    assert "development server" in running.warnings[0]


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"package.json": {}, "package-lock.json": {}}, "apt-get install nodejs"),
        ({"package.json": {}, "bun.lock": ""}, "npm install -g bun"),
        (app("pnpm start"), "npm install -g pnpm"),
    ],
)
def test_missing_program_comes_with_its_install_command(tmp_path, monkeypatch, files, advice):
    checkouts = sides(tmp_path, files)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert advice in failure(checkouts, tmp_path).advice
