"""Inspects and prepares a Django project. Given an address, it serves the project there."""

import datetime
import decimal
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import behaviordiff_records as records
import django
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import models, transaction
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

_TYPES = (
    (models.BooleanField, bool),
    (models.DateTimeField, datetime.datetime),
    (models.DateField, datetime.date),
    (models.TimeField, datetime.time),
    (models.DurationField, datetime.timedelta),
    (models.DecimalField, decimal.Decimal),
    (models.FloatField, float),
    (models.IntegerField, int),
    (models.UUIDField, uuid.UUID),
    ((models.CharField, models.TextField), str),
)


def inspect() -> dict[str, Any]:
    databases = [one for one in settings.DATABASES.values() if "dummy" not in one.get("ENGINE", "dummy")]
    return {
        "databases": [{key.lower(): one.get(key) for key in ("ENGINE", "NAME", "HOST", "PORT")} for one in databases]
    }


def prepare() -> dict[str, Any]:
    django.setup()
    answer: dict[str, Any] = {"routes": list(_list_routes(get_resolver().url_patterns, "")), "notes": []}
    if _has_static_files() and settings.USES_WHITENOISE and settings.STATIC_ROOT and not settings.DEBUG:
        call_command("collectstatic", interactive=False, verbosity=0)
    if not inspect()["databases"]:
        return answer
    call_command("migrate", interactive=False, run_syncdb=True, verbosity=0)
    _load_fixtures()
    if apps.is_installed("django.contrib.sessions") and apps.is_installed("django.contrib.auth"):
        answer["cookies"] = _sign_in()
        answer["notes"] += [records.SIGNED_IN_NOTE] if answer["cookies"] else []
    own = [model for config in _list_own_apps() for model in config.get_models() if not model._meta.proxy]
    if _fill([model for model in own if model._meta.managed and not model._default_manager.exists()]):
        answer["notes"].append(records.NOTE)
    return answer


def _has_static_files() -> bool:
    return bool(apps.is_installed("django.contrib.staticfiles") and settings.STATIC_URL)


def _list_own_apps() -> list[Any]:
    return [config for config in apps.get_app_configs() if "site-packages" not in Path(config.path).parts]


def _list_routes(patterns: list[Any], prefix: str) -> Iterator[str]:
    """Yields the routes outside the admin site, which has hundreds that are not the project's."""
    for pattern in patterns:
        route = prefix + str(pattern.pattern).lstrip("^").removesuffix("$").removesuffix("\\Z")
        if not hasattr(pattern, "url_patterns"):
            yield route
        elif pattern.app_name != "admin":
            yield from _list_routes(pattern.url_patterns, route)


def _load_fixtures() -> None:
    folders = [Path(config.path, "fixtures") for config in _list_own_apps()]
    folders += [Path("fixtures"), *map(Path, settings.FIXTURE_DIRS)]
    files = sorted(
        {file.resolve() for folder in folders for file in folder.glob("*") if file.suffix in (".json", ".yaml")}
    )
    # Together, since they may refer to each other. Those that are meant for different tests may clash.
    for chosen in [files, *([file] for file in files)] if files else []:
        try:
            call_command("loaddata", *map(str, chosen), verbosity=0)
        except Exception as error:
            print(f"{', '.join(file.name for file in chosen)} could not be loaded: {error}")
        else:
            if chosen is files:
                return


def _sign_in() -> dict[str, str]:
    """Makes some users, of whom the first may do anything, and returns the cookie of that one's session."""
    model = apps.get_model(settings.AUTH_USER_MODEL)
    made = [user for row in range(records.USERS) if (user := _make_record(model, row))]
    for user in made:
        user.set_password(records.PASSWORD)
        flags = {"is_active": True, "is_staff": user is made[0], "is_superuser": user is made[0]}
        for field in model._meta.concrete_fields:
            if field.name in flags:
                setattr(user, field.name, flags[field.name])
        user.save()
    if not made:
        return {}
    client = Client()
    client.force_login(made[0])
    _set_times(made[0], 0)
    return {settings.SESSION_COOKIE_NAME: client.cookies[settings.SESSION_COOKIE_NAME].value}


def _fill(empty: list[Any]) -> bool:
    """Makes records of each model, after those that it refers to. Returns whether it made any."""
    is_filled = False
    while empty:
        ready = [
            model for model in empty if all(other is model or other not in empty for other in _list_related(model))
        ]
        model = (ready or empty)[0]
        empty.remove(model)
        made = [_make_record(model, row) for row in range(records.ROWS)]
        is_filled |= any(made)
    return is_filled


def _list_related(model: Any) -> list[Any]:
    return [
        field.related_model for field in (*model._meta.concrete_fields, *model._meta.many_to_many) if field.is_relation
    ]


def _make_record(model: Any, row: int) -> Any:
    """Returns the new record, or None if the model refuses these values."""
    fields = [one for one in model._meta.concrete_fields if one is not model._meta.auto_field and not one.auto_created]
    values = {field.name: value for field in fields if (value := _choose_value(field, row)) is not None}
    with suppress(Exception), transaction.atomic():
        record = model._default_manager.create(**values)
        for field in model._meta.many_to_many:
            if field.remote_field.through._meta.auto_created and field.related_model._meta.app_label != "auth":
                getattr(record, field.name).set(
                    field.related_model._default_manager.order_by("pk")[row % 3 : row % 3 + 2]
                )
        _set_times(record, row)
        return record
    return None


def _set_times(record: Any, row: int) -> None:
    """Replaces the times that Django has taken from the clock, which would differ between the sides."""
    fields = [field for field in record._meta.concrete_fields if isinstance(field, models.DateTimeField)]
    if times := {field.name: _choose_value(field, row) for field in fields}:
        type(record)._base_manager.filter(pk=record.pk).update(**times)


def _choose_value(field: Any, row: int) -> Any:
    if field.is_relation:
        others = list(field.related_model._default_manager.order_by("pk")[: records.ROWS])
        # Some have several records that refer to them, and some have none.
        place = row if field.unique else row * row // 4 + row // 3
        return others[place % len(others)] if others else None
    if field.choices:
        return field.flatchoices[row % len(field.flatchoices)][0]
    kind = next((kind for classes, kind in _TYPES if isinstance(field, classes)), type(None))
    name = (
        "email"
        if isinstance(field, models.EmailField)
        else "slug"
        if isinstance(field, models.SlugField)
        else field.name
    )
    value = records.make_value(kind, "url" if isinstance(field, models.URLField) else name, row, field.max_length)
    return timezone.make_aware(value) if kind is datetime.datetime and settings.USE_TZ else value


def serve(address: str) -> None:
    django.setup()
    serves_files = _has_static_files() and not (settings.USES_WHITENOISE and settings.STATIC_ROOT)
    call_command("runserver", address, "--noreload", *(["--insecure"] if serves_files else []))


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(sys.argv[1])
    else:
        records.answer(inspect, prepare)
