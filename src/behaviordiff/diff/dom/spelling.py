"""Tells whether two spellings of an attribute mean the same, as they do before and after a minifier."""

import json
import re
from contextlib import suppress
from typing import Any

import tinycss2
import tinycss2.color4
from svg.path import parse_path

BOOLEAN = {
    "allowfullscreen", "async", "autofocus", "autoplay", "checked", "controls", "default", "defer", "disabled",
    "formnovalidate", "inert", "ismap", "itemscope", "loop", "multiple", "muted", "nomodule", "novalidate", "open",
    "playsinline", "readonly", "required", "reversed", "selected",
}  # fmt: skip
CASELESS = {
    "autocapitalize", "autocomplete", "charset", "contenteditable", "crossorigin", "decoding", "dir", "draggable",
    "enctype", "fetchpriority", "formmethod", "hreflang", "http-equiv", "inputmode", "lang", "loading", "method",
    "preload", "referrerpolicy", "scope", "shape", "spellcheck", "type", "wrap",
}  # fmt: skip
TOKEN_LISTS = {"rel", "sandbox", "accept", "itemprop", "part", "blocking"}
CSS_VALUES = {
    "fill", "stroke", "color", "stop-color", "opacity", "fill-opacity", "stroke-opacity", "stop-opacity", "offset",
    "stroke-width", "stroke-dasharray", "x", "y", "x1", "x2", "y1", "y2", "cx", "cy", "r", "rx", "ry", "width",
    "height", "points", "viewBox", "transform", "media", "sizes",
}  # fmt: skip
DEFAULTS = {
    ("input", "type"): "text", ("form", "method"): "get", ("script", "type"): "text/javascript",
    ("link", "type"): "text/css", ("area", "shape"): "rect", ("button", "type"): "submit",
}  # fmt: skip
_SAME_AS_EMPTY = {("hidden", "hidden"), ("crossorigin", "anonymous"), ("contenteditable", "true")}


def same_meaning(tag: str, name: str, before: str | None, after: str | None) -> bool:
    """None stands for an attribute that is absent."""
    return bool(_normalize(tag, name, before) == _normalize(tag, name, after))


def _normalize(tag: str, name: str, value: str | None) -> Any:
    """Returns a form of an attribute's value that is equal for all its spellings."""
    if value is None or (name in ("id", "dir") and not value):
        return DEFAULTS.get((tag, name))
    if (name in BOOLEAN and "-" not in tag) or (name, value.lower()) in _SAME_AS_EMPTY:
        return ""
    if name in CASELESS and tag not in ("ol", "li") and "-" not in tag:
        return value.strip().lower()
    if name in TOKEN_LISTS:
        return set(value.lower().replace(",", " ").split())
    if name == "style":
        declarations = (one for one in tinycss2.parse_blocks_contents(value) if one.type == "declaration")
        return {one.name: (_normalize_css(one.value), one.important) for one in declarations}
    if name in CSS_VALUES or (tag == "meta" and name == "content" and value.startswith(("width", "initial-scale"))):
        return _normalize_css(tinycss2.parse_component_value_list(value))
    if name.endswith("srcset"):
        return re.split(r",?\s+|(?<=\d[wx]),", value.strip())
    with suppress(ValueError, IndexError, RecursionError, ArithmeticError):
        if (tag, name) == ("path", "d"):
            return _normalize_path(value)
        if name.startswith("data-") and value.startswith(("{", "[")):
            return json.dumps(json.loads(value))
    return value.strip().rstrip(";") if name.startswith("on") else value


def _normalize_css(tokens: list[Any]) -> list[Any]:
    """Returns CSS tokens with numbers and colours by their value, and without spaces and commas."""
    values: list[Any] = []
    for token in tokens:
        if token.type in ("number", "percentage", "dimension"):
            values.append((token.value, getattr(token, "lower_unit", token.type) if token.value else ""))
        elif isinstance(color := tinycss2.color4.parse_color(token), tinycss2.color4.Color):
            values.append((color.space, *(part and round(part, 2) for part in color)))
        elif token.type in ("function", "() block"):
            values.append(
                (
                    getattr(token, "lower_name", ""),
                    _normalize_css(getattr(token, "arguments", None) or getattr(token, "content", [])),
                )
            )
        elif token.type not in ("whitespace", "comment") and token != ",":
            values.append(getattr(token, "value", None) or tinycss2.serialize([token]))
    return values


def _normalize_path(value: str) -> list[Any]:
    """Returns absolute points along each segment of an SVG path, whichever commands drew it."""
    segments = parse_path(value)
    points = ([segment.point(at) for at in (0, 0.3, 0.7, 1)] for segment in segments)
    kinds = (type(segment).__name__ for segment in segments)
    rounded = ([(round(one.real, 4), round(one.imag, 4)) for one in own] for own in points)
    return list(zip(kinds, rounded, strict=True))
