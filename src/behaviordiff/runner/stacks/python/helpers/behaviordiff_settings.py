"""The Django settings that a side runs with: the project's own, made fit for http://localhost."""

import importlib
import os
from typing import Any

_own: dict[str, Any] = vars(importlib.import_module(os.environ["BEHAVIORDIFF_SETTINGS"]))
globals().update({name: value for name, value in _own.items() if name.isupper()})

ALLOWED_HOSTS = [*_own.get("ALLOWED_HOSTS", ()), "localhost", "127.0.0.1"]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = False
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
DEBUG_TOOLBAR_CONFIG = {"SHOW_TOOLBAR_CALLBACK": lambda request: False}

# Unless DEBUG is on, Django mails a request's traceback and does not print it.
LOGGING: dict[str, Any] = {"version": 1, "disable_existing_loggers": False, **_own.get("LOGGING", {})}
LOGGING["handlers"] = {**LOGGING.get("handlers", {}), "behaviordiff": {"class": "logging.StreamHandler"}}
LOGGING["loggers"] = {
    **LOGGING.get("loggers", {}),
    "django.request": {"handlers": ["behaviordiff"], "propagate": False},
}
