"""Works out what gets a visitor into the app: a password, headers, or trust in a certificate."""

from base64 import b64encode
from string import Template

from behaviordiff.config.settings import Config
from behaviordiff.model.failure import RunError
from behaviordiff.model.run import Access
from behaviordiff.redaction.names import is_plain_word
from behaviordiff.runner.environment import inherited_environment


def read_access(config: Config) -> Access:
    """The config's headers and credentials, with their variables filled in. Raises RunError if one is not set."""
    env, used = inherited_environment(), set[str]()

    def filled(key: str, text: str) -> str:
        template = Template(text)
        for name in template.get_identifiers():
            # A workflow passes a secret that it may not read as an empty string.
            if name.isupper() and not env.get(name, "").strip():
                advice = "On GitHub, pass it in the step's `env`. A fork's run gets no secrets. Write $$ for a plain $."
                raise RunError(f"`{key}` uses the variable {name}, which is not set.", step="config", advice=advice)
        values = {name: env[name].strip() for name in template.get_identifiers() if name in env}
        used.update(values.values() if key != "httpCredentials.username" else ())
        return template.safe_substitute(values)

    headers = {
        name.lower(): filled(f"extraHTTPHeaders.{name}", text) for name, text in config.extra_http_headers.items()
    }
    if wrong := [name for name, value in headers.items() if not (value.isascii() and value.isprintable())]:
        raise RunError(f"`extraHTTPHeaders.{wrong[0]}` must be one line of ASCII text.", step="config")
    given = config.http_credentials
    credentials = None
    if given:
        credentials = (
            filled("httpCredentials.username", given.username),
            filled("httpCredentials.password", given.password),
        )
        used |= {credentials[1], b64encode(":".join(credentials).encode()).decode()}
    # A plain word, such as "mobile", would be struck from the page's own text.
    used |= {value for value in headers.values() if not is_plain_word(value)}
    return Access(headers, credentials, config.ignore_https_errors, frozenset(used))
