"""Checking the stand-in's requests and replies against GitHub's own description of its API."""

import json
from functools import cache

from jsonschema import Draft4Validator


def _with_nulls(node):
    """JSON Schema lacks OpenAPI's `nullable`."""
    if node.get("nullable") is True:
        del node["nullable"]
        return {"anyOf": [{"type": "null"}, node]}
    return node


class Description:
    def __init__(self, path):
        self._whole = json.loads(path.read_bytes(), object_hook=_with_nulls)

    def _resolved(self, node):
        while "$ref" in node:
            kind, name = node["$ref"].split("/")[2:]
            node = self._whole["components"][kind][name]
        return node

    def _validate(self, value, schema):
        Draft4Validator({"allOf": [schema], "components": self._whole["components"]}).validate(
            value
        )

    def _check_request(self, operation, request):
        parameters = map(self._resolved, operation.get("parameters", []))
        allowed = {each["name"]: each["schema"] for each in parameters if each["in"] == "query"}
        for name, value in request.query.items():
            assert name in allowed, f"{request} has an unknown parameter"
            self._validate(int(value) if value.isdecimal() else value, allowed[name])
        if request.body is not None:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            self._validate(request.body, schema)
            known = {
                key for each in schema.get("oneOf", [schema]) for key in each.get("properties", [])
            }
            assert request.body.keys() <= known, f"{request} has an unknown field"

    def check(self, call, reply):
        """The description leaves out what any path may answer: redirects, 401, 403 and 404."""
        responses = {}
        if call.template:
            operation = self._whole["paths"][call.template][call.request.method.lower()]
            self._check_request(operation, call.request)
            responses = operation["responses"]
        if described := responses.get(str(reply.status)):
            schema = self._resolved(described)["content"]["application/json"]["schema"]
        elif call.path in call.site.elsewhere:
            schema = {"$ref": "#/components/schemas/issue"}
        else:
            assert reply.status in (301, 307, 401, 403, 404), f"{call.request}: {reply.status}"
            schema = {"$ref": "#/components/schemas/basic-error"}
        self._validate(reply.body, schema)


load = cache(Description)
