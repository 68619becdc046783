"""The Django settings that a side runs with: the project's own, made fit for http://localhost."""

import importlib
import os
from pathlib import Path
from typing import Any

import behaviordiff_records as records
import django

_own: dict[str, Any] = vars(importlib.import_module(os.environ["BEHAVIORDIFF_SETTINGS"]))
globals().update({name: value for name, value in _own.items() if name.isupper()})

ALLOWED_HOSTS = [*_own.get("ALLOWED_HOSTS", ()), "localhost", "127.0.0.1"]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = False
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
DEBUG_TOOLBAR_CONFIG = {"SHOW_TOOLBAR_CALLBACK": lambda request: False}

# Uploads and collected files stay in the side's copy, and never go to a bucket or to a folder of the machine.
for _name in ("STATIC_ROOT", "MEDIA_ROOT"):
    if _own.get(_name) and not records.is_in_copy(Path(_own[_name])):
        globals()[_name] = str(Path(f".behaviordiff-{_name.lower()}").resolve())
USES_WHITENOISE = any("whitenoise" in name for name in _own.get("MIDDLEWARE", ()))
_FILES = "django.core.files.storage.FileSystemStorage"
_static = _own.get("STORAGES", {}).get("staticfiles", {}).get("BACKEND") or _own.get("STATICFILES_STORAGE", "")
if not (USES_WHITENOISE and _static.startswith(("whitenoise.", "django."))):
    _static = "django.contrib.staticfiles.storage.StaticFilesStorage"
if "://" in (_own.get("STATIC_URL") or ""):
    STATIC_URL = "/static/"
# Django 4.2 takes either spelling, and refuses both together.
if "STORAGES" in _own or django.VERSION >= (5, 1):
    STORAGES = {name: {"BACKEND": _FILES} for name in ("default", *_own.get("STORAGES", {}))}
    STORAGES["staticfiles"] = {"BACKEND": _static}
else:
    DEFAULT_FILE_STORAGE, STATICFILES_STORAGE = _FILES, _static

# Unless DEBUG is on, Django mails a request's traceback and does not print it.
LOGGING: dict[str, Any] = {"version": 1, "disable_existing_loggers": False, **_own.get("LOGGING", {})}
LOGGING["handlers"] = {**LOGGING.get("handlers", {}), "behaviordiff": {"class": "logging.StreamHandler"}}
LOGGING["loggers"] = {
    **LOGGING.get("loggers", {}),
    "django.request": {"handlers": ["behaviordiff"], "propagate": False},
}
