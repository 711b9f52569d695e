"""Prints what each route replies, as one JSON Schema. `npm run check` makes the page's types from it."""

import json
from typing import Any

from fastapi.routing import APIRoute
from pydantic import BaseModel, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from crib_app.web.replies import Refused
from crib_app.web.server import ROUTERS
from crib_app.web.snapshots import Snapshot


class _ForTypeScript(GenerateJsonSchema):
    """Leaves out what would make the types looser than the replies, or give each field a type's name."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        return True  # A default is sent like any other value.

    def tuple_schema(self, schema: Any) -> JsonSchemaValue:
        found = super().tuple_schema(schema)
        if "prefixItems" in found:  # The generator reads an older draft's word for it.
            found["items"] = found.pop("prefixItems")
        return found


def replies() -> dict[str, Any]:
    """The type of each JSON route's reply, by a key such as "POST games/{game_id}/move"."""
    return {"GET games/{game_id}/events": Snapshot | Refused} | {
        f"{method} {route.path.removeprefix('/api/')}": route.response_model
        for router in ROUTERS
        for route in router.routes
        if isinstance(route, APIRoute) and route.response_model
        for method in route.methods or ()
    }


def schema() -> dict[str, Any]:
    fields: dict[str, Any] = {key: (model, ...) for key, model in replies().items()}
    model: type[BaseModel] = create_model("Replies", **fields)
    return model.model_json_schema(mode="serialization", schema_generator=_ForTypeScript)


if __name__ == "__main__":
    print(json.dumps(schema()))
