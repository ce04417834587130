"""The events and enums of src/schema, as the C preprocessor expands them."""

import ast
import re
import subprocess
from collections import namedtuple

from tool import ROOT

# `tail` counts the TAILs before it. `enum` is the name of its list, if it has one.
Field = namedtuple("Field", "name c_type is_hex enum example tail")

AS_PYTHON = """
#include "schema/events.h"
#include "schema/firmware.h"
#define EVENT(event, ...) #event: [FIELDS_##event(FIELD, BREAK)],
#define BREAK None,
#define FIELD(type, name, example) (SCHEMA_FIELD(DESCRIBE, type, name), example),
#define DESCRIBE(name, kind, stored, format, layout, detail) #name, #kind, #stored, format, #detail
#define NAME(type, name) #name,
#define VALUE(value, enumerator, name) #name: value,
AS_PYTHON { OWN_EVENTS(EVENT) }, { %s }, { %s }
"""


def expand():
    source = "".join(path.read_text() for path in sorted((ROOT / "src" / "schema").glob("*.h")))
    enums = [f'"{n}": {{ {n}(VALUE) }},' for n in re.findall(r"#define (\w+)\(V\)", source)]
    orders = [f'"{n}": [RECORD_{n}(NAME)],' for n in re.findall(r"#define RECORD_(\w+)", source)]
    command = ["cc", "-E", "-P", "-I", ROOT / "src", "-x", "c", "-"]
    program = AS_PYTHON % ("".join(enums), "".join(orders))
    text = subprocess.check_output(command, input=program, text=True)
    return ast.literal_eval(text.partition("AS_PYTHON")[2].strip())


def fields_of(entries):
    tail = 0
    for entry in entries:
        if entry is None:
            tail += 1
            continue
        name, kind, stored, conversion, detail, example = entry
        enum = detail if kind == "ENUM" else None
        c_type = f"char[{detail}]" if kind == "CHARS" else stored
        yield Field(name, c_type, conversion.startswith("0x"), enum, example, tail)


LISTS, ENUMS, RECORD_ORDERS = expand()
EVENTS = {event: list(fields_of(entries)) for event, entries in LISTS.items()}


def shown(field, value):
    """A value as `print` shows it. Text stands as it is."""
    if isinstance(value, str):
        return value
    if field.enum:
        return next((n for n, v in ENUMS[field.enum].items() if v == value), hex(value))
    return hex(value) if field.is_hex else str(int(value))


def payload(event, /, **changes):
    """The schema's example of an event. It has a tail only if a change needs it."""
    fields = {field.name: field for field in EVENTS[event]}
    tails = max((fields[name].tail for name in changes), default=0)
    return " ".join(
        f"{name}={shown(field, changes.get(name, field.example))}"
        for name, field in fields.items()
        if field.tail <= tails
    )
