"""One POST to the server, with the token. It follows no redirect and uses no proxy, so the token goes nowhere else."""

import http.client
import json
import ssl
import threading
from collections.abc import Mapping
from functools import cache
from queue import Empty, SimpleQueue
from urllib.parse import SplitResult

from dialectic_mcp.hook.options import Remote
from dialectic_mcp.hook.remote import credentials
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.own_tokens import without_tokens

LARGEST_RESPONSE = 16 << 20


@immutable
class Response:
    status: int
    body: bytes

    def refusal(self) -> Refusal:
        """Say why this is no answer. Only a refused token has the code `unauthorized`."""
        if self.status in (401, 403):
            return Refusal("unauthorized", f"the server refused the token (HTTP {self.status}).")
        if 300 <= self.status < 400:
            return Refusal(
                "bad_config", "the server's URL redirects, and no token follows. Give the final URL."
            )
        try:
            said = " ".join(without_tokens(json.loads(self.body)["error"]["message"]).split())[:300]
        except (ValueError, LookupError, TypeError):
            said = ""
        return Refusal("storage", f"the server answered HTTP {self.status}. {said}".strip())


def post(remote: Remote, body: bytes, headers: Mapping[str, str], seconds: float) -> Response:
    """Return the server's response. Refuses with `busy` after `seconds`, and with `storage` if there is none.

    It waits for a thread, since a socket's timeout covers neither a name lookup nor a reply that trickles.
    """
    url = credentials.address(remote)
    headers = {**headers, "Authorization": f"Bearer {credentials.token_for(remote)}"}
    results: SimpleQueue[Response | Exception] = SimpleQueue()

    def work() -> None:
        try:
            results.put(_exchange(url, body, headers, seconds + 1))
        except Exception as error:
            results.put(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        result = results.get(timeout=max(seconds, 0))
    except Empty:
        raise Refusal("busy", f"the server {url.geturl()} did not answer in time.") from None
    if isinstance(result, Exception):
        cause = getattr(result, "strerror", None) or type(result).__name__
        raise Refusal("storage", f"the server {url.geturl()} cannot be reached ({cause}).")
    return result


def _exchange(url: SplitResult, body: bytes, headers: Mapping[str, str], seconds: float) -> Response:
    connection = http.client.HTTPConnection(url.netloc, timeout=seconds)
    if url.scheme == "https":
        connection = http.client.HTTPSConnection(url.netloc, timeout=seconds, context=_trust())
    try:
        connection.request("POST", url.path, body, headers)
        response = connection.getresponse()
        return Response(response.status, response.read(LARGEST_RESPONSE))
    finally:
        connection.close()


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()
