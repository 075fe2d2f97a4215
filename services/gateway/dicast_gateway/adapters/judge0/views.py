"""Writes submissions with the fields, and in the encoding, that a request asks for."""

from typing import NamedTuple, Self

import msgspec
from starlette.requests import Request

from dicast.client import AsyncClient
from dicast.errors import Invalid
from dicast.v1.execution_pb2 import Case, ExecuteRequest, Execution
from dicast_gateway.adapters.judge0.languages import id_and_name
from dicast_gateway.adapters.judge0.parameters import Parameters, is_set
from dicast_gateway.adapters.languages import installed_languages
from dicast_gateway.threads import in_thread_if_large
from dicast_rules.judge0.submissions import (
    DEFAULT_FIELDS,
    LANGUAGE_ID_LABEL,
    attributes_of,
    outcome_attributes,
    selected,
)

EXAMPLE = Execution(labels={LANGUAGE_ID_LABEL: "0"}, request=ExecuteRequest(source=" ", cases=[Case()]))
ALL_FIELDS = (*attributes_of(EXAMPLE), "language")


class NotText(Invalid):
    """Clients look for these words of Judge0's."""

    def __init__(self, subject: str = "this submission") -> None:
        super().__init__(
            f"some attributes for {subject} cannot be converted to UTF-8, use base64_encoded=true query parameter"
        )


class View(NamedTuple):
    fields: tuple[str, ...]
    in_base64: bool

    @classmethod
    def asked_for(cls, parameters: Parameters) -> Self:
        names = dict.fromkeys(filter(None, str(parameters.get("fields") or "")[:2000].split(",")))
        if unknown := [name for name in names if name not in (*ALL_FIELDS, "*")]:
            raise Invalid(f"invalid fields: [{', '.join(unknown)}]")
        fields = ALL_FIELDS if "*" in names else tuple(names)
        return cls(fields or DEFAULT_FIELDS, is_set(parameters, "base64_encoded"))

    async def json_of(self, execution: Execution, api: AsyncClient, request: Request) -> msgspec.Raw:
        language = None
        if "language" in self.fields:
            language = id_and_name(int(execution.labels[LANGUAGE_ID_LABEL]), await installed_languages(api))

        def write() -> msgspec.Raw:
            if self.fields == DEFAULT_FIELDS:
                attributes = outcome_attributes(execution)
            else:
                attributes = attributes_of(execution) | {"language": language}
            try:
                return msgspec.Raw(msgspec.json.encode(selected(attributes, self.fields, in_base64=self.in_base64)))
            except UnicodeDecodeError:
                raise NotText from None

        return await in_thread_if_large(request, [execution], write)
