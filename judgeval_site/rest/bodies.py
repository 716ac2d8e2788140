"""Reading request bodies: serializers for our own API, and plain structs where the shape is the SDKs'."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from judgeval_site.shapes import Shape, shaped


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


def shaped_query(request: Request, shape: type[Shape]) -> Shape:
    return shaped({key: value for key, value in request.query_params.items() if value}, shape, strict=False)
