"""`GET /prompts/{name}`, which applications call on every request that they serve."""

from typing import Annotated, Any, Literal, NotRequired

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from django.views.decorators.csrf import csrf_exempt
from pydantic import ConfigDict, with_config
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import digest_of, not_found
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Query, Sent
from history.fields import json_text
from prompts.models import Prompt, PromptVersion

# The key's conditions are those of Actor.for_key, to which a test holds them.
# Nothing is cached, so a revoked key or a moved label counts at once.
BY_LABEL = """
    SELECT * FROM prompts_promptversion WHERE id = (
        SELECT version_id FROM prompts_label WHERE name = %s AND prompt_id = (
            SELECT id FROM prompts_prompt WHERE name = %s AND project_id = (
                SELECT project_id FROM accounts_apikey AS key WHERE digest = %s AND revoked_at IS NULL AND (
                    user_id IS NULL OR (
                        SELECT is_active AND (is_owner OR EXISTS (
                            SELECT FROM accounts_membership WHERE user_id = key.user_id AND project_id = key.project_id
                        )) FROM accounts_user WHERE id = key.user_id
                    )
                )
            )
        )
    )
"""


class Which(serializers.Serializer[Any]):
    label = serializers.CharField(required=False)  # type: ignore[assignment]
    version = serializers.IntegerField(required=False)
    hash = serializers.RegexField(
        r"^[0-9a-f]{8,64}$", required=False, error_messages={"invalid": "Give 8 to 64 hex digits."}
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) > 1:
            raise ValidationError("Give only one of label, version and hash.")
        # An application whose label is unset by mistake must not be served the latest, unreviewed, version.
        if blank := [name for name in ("label", "version", "hash") if name in self.initial_data and name not in attrs]:
            raise ValidationError({blank[0]: "This may not be blank."})
        return attrs


@with_config(ConfigDict(extra="allow"))
class Message(TypedDict):
    """A chat message, in OpenAI's shape."""

    role: Literal["system", "user", "assistant", "developer", "tool"]
    content: NotRequired[str | list[dict[str, Any]] | None]


class WordingJson(TypedDict):
    messages: list[Message]
    model: str
    params: dict[str, Any]
    variables: list[str]
    note: str
    author: str


class PromptVersionJson(WordingJson):
    """`id` is the prompt's."""

    id: str
    name: str
    version: int
    version_hash: str
    created_at: str


class OnePrompt(Endpoint):
    open_to_applications = ("GET", "HEAD")
    headers_read = {"GET": {"If-None-Match": "The `ETag` of the version that you hold."}}
    refusals = {304: "It is still the version that you hold."}

    def get(
        self, request: Request, name: str, query: Query[Which]
    ) -> Annotated[HttpResponseBase, Sent(shape=PromptVersionJson)]:
        """Get a prompt."""
        prompt, which = Prompt.find(self.actor.project, name), query.read()
        if "label" in which:
            field, version = "label", prompt.labelled(which["label"].lower())
        elif "hash" in which:
            field, version = "hash", prompt.versions.filter(fingerprint__startswith=which["hash"]).first()
        else:
            field, version = "version", prompt.version(which.get("version"))
        if version is None:
            raise ValidationError({field: not_found(f"“{prompt}” has no version with the {field} “{which[field]}”.")})
        return _served(request, prompt.name, version)


_in_full = OnePrompt.as_view()


@csrf_exempt
def fetch(request: HttpRequest, name: str) -> HttpResponseBase:
    """A fetch by label that succeeds takes one statement. Anything else, and so every refusal, is `OnePrompt`'s."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if request.method == "GET" and scheme == "Bearer" and list(request.GET) == ["label"]:
        for version in PromptVersion.objects.raw(BY_LABEL, [request.GET["label"], name, digest_of(secret)]):
            return _served(request, name, version)
    return _in_full(request, name=name)


vars(fetch)["view_class"] = OnePrompt  # where the schema looks


def described(name: str, version: PromptVersion) -> PromptVersionJson:
    return {
        "id": str(version.prompt_id),
        "name": name,
        "version": version.number,
        "version_hash": version.version_hash,
        "messages": version.messages,
        "model": version.model,
        "params": version.params,
        "variables": version.variables,
        "note": version.note,
        "author": version.author_name,
        "created_at": version.created_at.isoformat().replace("+00:00", "Z"),
    }


def _served(request: HttpRequest, name: str, version: PromptVersion) -> HttpResponseBase:
    """The body holds nothing that can change, so the version alone is its ETag."""
    etag = f'"{version.prompt_id}.{version.number}"'
    response = get_conditional_response(request, etag=etag) or HttpResponse(
        json_text(described(name, version)), content_type="application/json"
    )
    response["ETag"] = etag
    response["Cache-Control"] = "private, no-cache"
    return response
