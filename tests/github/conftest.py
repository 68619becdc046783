from loopback_github.fixtures import hub  # noqa: F401
