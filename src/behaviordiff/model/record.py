"""The base of every stored record."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

Side = Literal["base", "pr"]
SIDES: tuple[Side, Side] = ("base", "pr")


class Record(BaseModel):
    """Frozen, with snake_case names in Python and camelCase names in JSON."""

    model_config = ConfigDict(
        frozen=True,
        # A command uses few of the records, and to prepare them all would double its start.
        defer_build=True,
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )
