"""A task's options as form fields, made from the JSON Schema of its own option types.

An empty field leaves an option unstated, so that a preset can fill it in. The task checks the values.
"""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml
from django import forms
from django.utils.html import escape
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from speechboard_scoring.messages import translated
from speechboard_scoring.options import Options

PREFIX = "option_"
HELP = gettext_lazy(
    "An empty field takes the preset's value, or else the default. "
    "Write <code>null</code> for no value where one of those gives one. Changing an option makes a new setup."
)

# These values are spelled out, as they could not be told from an empty field.
_SPELLED: dict[str, object] = {"null": None, '""': ""}


def option_fields(options_type: type[Options], preset: Mapping[str, object] | None = None) -> dict[str, forms.Field]:
    """`preset` holds the values of the preset that is in use, which an empty field then takes."""
    fields = {}
    for name, schema in _schemas(options_type).items():
        if preset and name in preset:
            unstated = _("From the preset ({value})").format(value=_label(preset[name]))
        else:
            default = schema.get("default")
            unstated = _("The default ({value})").format(value=_label(None if default == "" else default))
        fields[PREFIX + name] = _field(name, schema, unstated)
    return fields


def shown_options(options: Mapping[str, object]) -> dict[str, str]:
    return {PREFIX + name: _as_text(value) for name, value in options.items()}


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value or '""'
    if isinstance(value, dict) and value:
        return yaml.safe_dump(value, allow_unicode=True, sort_keys=False).strip()
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, default_flow_style=None, width=200).strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


class Unstated:
    """The value of an empty field."""


class _Text(forms.CharField):
    def clean(self, value: Any) -> object:
        text = super().clean(value)
        return _SPELLED.get(text.strip(), self.parse(text)) if text.strip() else Unstated

    def parse(self, text: str) -> object:
        return text.replace("\r\n", "\n")


class _Structure(_Text):
    def parse(self, text: str) -> object:
        try:
            return yaml.safe_load(text)
        except (yaml.YAMLError, RecursionError, ValueError):
            raise forms.ValidationError(
                _("This is neither YAML nor JSON. Check its colons and its indentation.")
            ) from None


class _List(_Structure):
    def parse(self, text: str) -> object:
        return super().parse(text) if text.startswith("[") else [part.strip() for part in text.split(",")]


class _Choice(forms.ChoiceField):
    def __init__(self, values: list[object], unstated: str, **kwargs: Any) -> None:
        self._values = {_as_text(value): value for value in values}
        choices = [
            ("", unstated),
            *((text, _label(value)) for text, value in self._values.items()),
        ]
        super().__init__(choices=choices, **kwargs)

    def clean(self, value: Any) -> object:
        return self._values.get(super().clean(value), Unstated)


@cache
def _schemas(options_type: type[Options]) -> dict[str, dict[str, Any]]:
    """Returns each option's schema, the task's own first. Each lists its types under `anyOf`, with `$ref` resolved."""
    whole = options_type.model_json_schema(by_alias=False)
    schemas = {}
    for name in sorted(whole["properties"], key=lambda name: name in Options.model_fields):
        schema = whole["properties"][name]
        shapes = [
            whole["$defs"][each["$ref"].split("/")[-1]] if "$ref" in each else each
            for each in schema.get("anyOf", [schema])
        ]
        # The schema holds the English alone, and the field still has the `Message`.
        description = options_type.model_fields[name].description or schema.get("description", "")
        schemas[name] = schema | {"anyOf": shapes, "description": description}
    return schemas


def _field(name: str, schema: Mapping[str, Any], unstated: str) -> forms.Field:
    shapes = [shape for shape in schema["anyOf"] if shape.get("type") != "null"]
    types = {shape.get("type") for shape in shapes}
    description = translated(schema["description"])
    # The label is the name that bundles, signatures and the docs use.
    common: dict[str, Any] = {"label": name, "required": False, "help_text": escape(description)}
    listed = [[True, False] if shape.get("type") == "boolean" else _listed(shape) for shape in shapes]
    if all(listed):
        nothing = [None] * (len(shapes) < len(schema["anyOf"]))
        return _Choice([value for values in listed for value in values] + nothing, unstated, **common)
    hint = {"placeholder": unstated}
    if types == {"string"} and ("prompt" in name or name.endswith("template")):
        large = forms.Textarea({"rows": 12 if "prompt" in name else 4, "class": "vLargeTextField"} | hint)
        return _Text(widget=large, strip=False, **common)
    if types <= {"string", "number", "integer"}:
        return _Text(widget=forms.TextInput({"class": "vTextField"} | hint), **common)
    if types == {"array"} and not any("$ref" in shape.get("items", {}) for shape in shapes):
        return _List(widget=forms.TextInput({"class": "vTextField"} | hint), **common)
    return _Structure(widget=forms.Textarea({"rows": 3, "class": "vLargeTextField"} | hint), **common)


def _listed(shape: Mapping[str, Any]) -> list[object]:
    return [shape["const"]] if "const" in shape else shape.get("enum", [])


def _label(value: object) -> str:
    if isinstance(value, bool):
        return pgettext("value of an option", "yes") if value else pgettext("value of an option", "no")
    if isinstance(value, list) and value:
        return ", ".join(map(_as_text, value))
    return _("not set") if value in (None, {}, []) else _as_text(value)
