"""The environment in which a side's commands run."""

import os
import re
from string import Template

from behaviordiff.config.settings import Config
from behaviordiff.model.record import Side

_WITHHELD = re.compile(
    r"(INPUT|ACTIONS|STATE)_.*"
    r"|(GITHUB|GH)_(ENTERPRISE_)?TOKEN"
    # Whoever writes to these files commands the later steps of the job.
    r"|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY|ARTIFACTS|ARTIFACTS_LIST)"
    # Inside a git hook these point at the user's repository, whatever the working folder is.
    r"|GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|PREFIX)"
    # A port that is meant for one server cannot serve two.
    r"|PORT"
    # Docker sets it to the container's name, and Next.js's standalone server would listen only at that address.
    r"|HOSTNAME"
)

_UNATTENDED = {
    "BROWSER": "none",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "DO_NOT_TRACK": "1",
    "NEXT_TELEMETRY_DISABLED": "1",
    "NUXT_TELEMETRY_DISABLED": "1",
    "ASTRO_TELEMETRY_DISABLED": "1",
    "STORYBOOK_DISABLE_TELEMETRY": "1",
    "NG_CLI_ANALYTICS": "false",
    "YARN_ENABLE_TELEMETRY": "0",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
}


def side_environment(side: Side, config: Config, url: str, defaults: dict[str, str]) -> dict[str, str]:
    """The job's variables without its tokens, then `defaults`, then the config's `env`. Both may use $NAME."""
    env = _UNATTENDED | inherited_environment() | {"BEHAVIORDIFF_SIDE": side, "BEHAVIORDIFF_URL": url}
    own = {name: value if isinstance(value, str) else getattr(value, side) for name, value in config.env.items()}
    for name, value in [*defaults.items(), *own.items()]:
        if value is not None:
            env[name] = Template(value).safe_substitute(env)
    return env


def inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _WITHHELD.fullmatch(name)}
