"""An OpenAI-compatible endpoint as the model."""

import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio.to_thread
import httpx2
from pydantic import BaseModel, Field, ValidationError

from dialectic_mcp.reviewers.answer import SCHEMA
from dialectic_mcp.reviewers.calls import FailureKind, ModelFailure, ModelOutput, ModelPrompt, read_bounded
from dialectic_mcp.settings import ReviewerTable

if TYPE_CHECKING:
    from openai import AsyncOpenAI

# By the last one the library knows to leave the body unread.
_SENT_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent", "x-stainless-raw-response"}
# What servers call an answer that the model itself ended. Any other reason may have cut it short.
_FINISHED = {"", "stop", "stop_sequence", "eos", "eos_token", "end_turn"}
_STATUS: dict[int, tuple[FailureKind, str]] = {
    401: ("unauthorized", "Check the key that api_key_env names."),
    403: ("unauthorized", "Check the key that api_key_env names."),
    408: ("timeout", "It gave up on the request."),
    429: ("rate_limited", "It takes no more requests for now."),
}
# How the answer's shape is asked for, best first. The prompt has the schema too, so asking for none can work.
_FORMATS: tuple[dict[str, Any], ...] = (
    {"type": "json_schema", "json_schema": {"name": "review", "strict": True, "schema": SCHEMA}},
    {"type": "json_object"},
)
_ABOUT_FORMAT = re.compile(r"response.format|json.(schema|object)", re.IGNORECASE)


class _FormatRefused(ModelFailure):
    """A failure that may be due to `response_format` alone."""


class _Part(BaseModel):
    type: str = "text"
    text: Any = None
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        """The answer itself. Other parts, such as the model's thinking, are left out."""
        if not isinstance(self.content, list):
            return self.content or ""
        texts = [part.text for part in self.content if part.type in ("text", "output_text")]
        return "".join(text for text in texts if isinstance(text, str))

    @property
    def declined(self) -> str | None:
        """The model's refusal, in its field or as a part."""
        if isinstance(self.content, list):
            for part in self.content:
                if part.type == "refusal":
                    return part.refusal or "No reason was given."
        return self.refusal


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)


async def call(settings: ReviewerTable, key: str | None, prompt: ModelPrompt) -> ModelOutput:
    """Ask the endpoint for one chat completion, and return its text or raise `ModelFailure`.

    An endpoint that refuses a response format is asked with the next, and at last with none.
    """
    # Loading the library takes a second, in which the server must go on answering.
    client = await anyio.to_thread.run_sync(_client, settings, key)
    ask = partial(_complete, client, settings.model or "", prompt)
    async with client:
        for response_format in _FORMATS:
            with suppress(_FormatRefused):
                return await ask({"response_format": response_format})
        return await ask({})


async def _complete(
    client: "AsyncOpenAI", model: str, prompt: ModelPrompt, options: dict[str, Any]
) -> ModelOutput:
    """Make one request, with `options` added to its body."""
    from openai import APIConnectionError

    try:
        async with client.chat.completions.with_streaming_response.create(
            model=model,
            messages=[
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.case},
            ],
            extra_body=options,
        ) as response:
            return _read(await read_bounded(response.iter_bytes()))
    except APIConnectionError as error:
        if isinstance(error.__cause__, ModelFailure):
            raise error.__cause__ from None
        cause = "The endpoint could not be reached. Check base_url, and that it is running."
        raise ModelFailure("unreachable", cause, repr(error.__cause__)) from None
    except httpx2.RequestError as error:
        raise ModelFailure("truncated", "The connection broke during the answer.", repr(error)) from None


def _client(settings: ReviewerTable, key: str | None) -> "AsyncOpenAI":
    try:
        from openai import AsyncOpenAI
    except ImportError:
        raise ModelFailure(
            "missing_extra", "base_url needs an extra: install dialectic-mcp[openai]."
        ) from None
    transport = httpx2.AsyncClient(
        event_hooks={"request": [partial(_set_headers, key)], "response": [_require_success]}
    )
    try:
        client = AsyncOpenAI(
            base_url=settings.base_url, api_key="unsent", max_retries=0, timeout=None, http_client=transport
        )
    except httpx2.InvalidURL:
        raise ModelFailure("unreachable", "base_url is not a URL.") from None
    # The library loads this part at first use.
    client.chat.completions.with_streaming_response  # noqa: B018
    return client


async def _set_headers(key: str | None, request: httpx2.Request) -> None:
    """Strip a request to the headers that it needs, and add the configured key.

    The library adds keys and ids from OPENAI_* variables, which were not meant for this endpoint.
    """
    for name in set(request.headers) - _SENT_HEADERS:
        del request.headers[name]
    if key:
        request.headers["authorization"] = f"Bearer {key}"


async def _require_success(response: httpx2.Response) -> None:
    """Turn an error status into a `ModelFailure`.

    Here and not in the library, which would read an error's body to any length.
    """
    if response.is_success:
        return
    status = response.status_code
    other: tuple[FailureKind, str] = (
        ("server_error", "See its log.") if status >= 500 else ("bad_request", "Check base_url and model.")
    )
    kind, remedy = _STATUS.get(status, other)
    cause = f"The endpoint answered with status {status}. {remedy}"
    body = (await read_bounded(response.aiter_bytes())).decode(errors="replace")
    # Servers word this refusal in many ways, so any invalid request counts. Some give it another status.
    if status in (400, 422) or (status not in _STATUS and _ABOUT_FORMAT.search(body)):
        raise _FormatRefused(kind, cause, body)
    raise ModelFailure(kind, cause, body)


def _read(body: bytes) -> ModelOutput:
    """Return the text of a completion, unless it is malformed, declined or cut short."""
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        cause = "The endpoint's reply is not a chat completion. Check base_url."
        raise ModelFailure("unparsable", cause, body.decode(errors="replace")) from None
    choice = completion.choices[0]
    ending = (choice.finish_reason or "").lower()
    if choice.message.declined or ending in ("content_filter", "refusal"):
        raise ModelFailure("refusal", "The model declined to answer.", choice.message.declined or "")
    if ending not in _FINISHED:
        cause = "The model ran out of tokens." if ending == "length" else "The model was stopped early."
        raise ModelFailure("truncated", cause, f"{choice.message.text} ({choice.finish_reason})")
    return ModelOutput(choice.message.text, completion.model)
