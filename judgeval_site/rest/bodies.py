"""Reading request bodies: serializers for our own API, and plain structs where the shape is the SDKs'."""

from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from judgeval_site.shapes import Shaped, shaped


class Body(serializers.Serializer):
    """Refuses a key that it does not know, so that a misspelt option is never ignored."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := [key for key in data if key not in self.fields]):
            message = f"Unknown key. The keys here are {', '.join(self.fields)}."
            raise serializers.ValidationError({unknown[0]: message})
        return super().to_internal_value(data)

    @classmethod
    def read(cls, request: Request, partial: bool = False) -> dict[str, Any]:
        serializer = cls(data=request.data, partial=partial)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    @classmethod
    def read_query(cls, request: Request) -> dict[str, Any]:
        serializer = cls(data={key: value for key, value in request.query_params.items() if value})
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


class Names(serializers.ListField):
    child = serializers.CharField(trim_whitespace=False)


class AnyJSON(serializers.JSONField):
    """The parser has already checked that this is JSON, so it is not encoded again to find out."""

    def to_internal_value(self, data: Any) -> Any:
        return data


@extend_schema_field({"type": "array", "items": {"type": "object"}})
class Objects(AnyJSON):
    """A list too long to check item by item here. The operation that takes it does."""


def shaped_query(request: Request, shape: type[Shaped]) -> Shaped:
    return shaped({key: value for key, value in request.query_params.items() if value}, shape, strict=False)


class Shape(dict):
    """The OpenAPI schema of a struct, so that a reply or a body is described where it is defined."""

    def __init__(self, struct: type) -> None:
        (schema,), parts = msgspec.json.schema_components([struct], ref_template="{name}")

        def inlined(node: Any) -> Any:
            if isinstance(node, dict) and "prefixItems" in node:
                # A tuple, said in a way that tools which do not read prefixItems can take.
                rest = {key: node[key] for key in node if key != "prefixItems"}
                return rest | {"items": {"anyOf": inlined(node["prefixItems"])}}
            if isinstance(node, dict):
                return inlined(parts[node["$ref"]]) if "$ref" in node else {key: inlined(node[key]) for key in node}
            return [inlined(each) for each in node] if isinstance(node, list) else node

        super().__init__(inlined(schema))

    @classmethod
    def body(cls, struct: type) -> dict[str, Any]:
        return {"application/json": dict(cls(struct))}
