import json
from typing import Annotated, Any, get_type_hints

from pydantic import TypeAdapter
from typer import Argument

from gitslop.cli import app
from gitslop.cli.call import Call
from gitslop.cli.catalog import COMMANDS


def _of(command: str) -> dict[str, Any]:
    result = get_type_hints(app.function_of(command))["return"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TypeAdapter(result).json_schema(mode="serialization"),
    }


def schema(
    call: Call, command: Annotated[str | None, Argument(metavar="[COMMAND]")] = None
) -> dict[str, Any]:
    """It describes what --json prints. Without COMMAND, one object holds them all, by name."""
    found = {name: _of(name) for name in COMMANDS} if command is None else _of(command)
    print(json.dumps(found, indent=None if call.json else 2))
    return found
