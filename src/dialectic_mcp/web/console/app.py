"""The console as an ASGI application: its routes, who may use each, and how a refusal is shown."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import compile_path
from starlette.types import Receive, Scope, Send

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.views import inbox
from dialectic_mcp.web.console import forms, guard
from dialectic_mcp.web.console.entrances import Entrance, OneTimeLink
from dialectic_mcp.web.console.live import Changes
from dialectic_mcp.web.console.pages import PAGES, Shown
from dialectic_mcp.web.console.rendering import Renderer, sentence
from dialectic_mcp.web.console.visits import Runner, Visit, Visitor
from dialectic_mcp.web.report import Plain

Handler = Callable[[Request], Awaitable[Response]]

# The status of each refusal. Any other is about what was typed, and gets 400.
_STATUS = {
    "unauthorized": 401,
    "forged": 403,
    "not_found": 404,
    "wrong_method": 405,
    "stale_terms": 409,
    "not_your_move": 409,
    "too_large": 413,
    "wrong_host": 421,
    "internal": 500,
    "busy": 503,
    "storage": 503,
}
# A browser would send a cookie to every port of this host, so the console's script sends the session in this.
SESSION_HEADER = "Dialectic-Session"
ZONE_HEADER = "Dialectic-Zone"
# Where a sign-in may lead on to: a path of the console, never another host.
_OWN_PATH = re.compile(r"(/[a-z0-9]+)*/?(\?[\w%+&=.~-]*)?", re.ASCII)


class Console:
    """Serves the pages under `entrance.base`. Call `release` as the server stops, to end the event streams."""

    def __init__(self, runner: Runner, names: guard.HostNames, entrance: Entrance, plain: Plain) -> None:
        self._runner, self._names, self._entrance = runner, names, entrance
        self._renderer = Renderer(entrance.base, plain)
        self._changes = Changes(runner)
        handlers: dict[tuple[str, str], Handler] = {
            **{("GET", path): partial(self._page, page) for path, page in PAGES.items()},
            ("GET", "/events"): self._events,
            ("GET", "/static/{name}"): self._asset,
            ("GET", "/sign-in"): self._follow_link,
            ("POST", "/sign-in"): self._sign_in,
            ("POST", "/sign-out"): self._sign_out,
            ("POST", "/act"): self._act,
            ("POST", "/check"): self._check,
            ("POST", "/link"): self._new_link,
        }
        self._routes = [(method, compile_path(path)[0], each) for (method, path), each in handlers.items()]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            guard.check_source(request, self._names)
            response = await self._handler(request)(request)
        except ClientDisconnect:
            return
        except Refusal as refusal:
            response = self._refused(request, refusal)
        except Exception:
            logger().exception("console_failed", path=self._path(request))
            response = self._refused(
                request, Refusal("internal", "the console failed. Its log has the cause.")
            )
        for name, value in guard.HEADERS.items():
            response.headers.setdefault(name, value)
        await response(scope, receive, send)

    def release(self) -> None:
        """End the event streams, which would else keep the server from stopping."""
        self._changes.release()

    def _path(self, request: Request) -> str:
        path: str = request.scope["path"]
        return path.removeprefix(self._entrance.base).removesuffix("/") or "/"

    def _handler(self, request: Request) -> Handler:
        refusal = Refusal("not_found", "no page is here. Start from the inbox.")
        for method, pattern, handler in self._routes:
            if found := pattern.match(self._path(request)):
                if method == request.method:
                    request.scope["path_params"] = found.groupdict()
                    return handler
                refusal = Refusal("wrong_method", f"this address takes {method}. Start from the inbox.")
        raise refusal

    async def _visitor(self, request: Request) -> Visitor:
        """Say who sent a request, or refuse it."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = token if scheme.lower() == "bearer" else ""
        visitor = await self._entrance.visitor(request.headers.get(SESSION_HEADER, ""), bearer)
        if visitor is None:
            raise Refusal("unauthorized", "you are not signed in. Sign in, in another tab, then try again.")
        return visitor

    async def _form(self, request: Request) -> tuple[Visitor, dict[str, str]]:
        """Return who sent a form and its fields, or refuse it."""
        visitor = await self._visitor(request)
        return visitor, guard.harmless(await guard.read_form(request))

    async def _page(self, page: Callable[[Visit], Shown], request: Request) -> Response:
        if _is_navigation(request):
            return self._opening()
        visitor = await self._visitor(request)
        fields = guard.harmless({**request.query_params, **request.path_params})

        def build(service: Service) -> str:
            name, values = page(Visit(service, visitor, fields))
            around = {"visitor": visitor, "now": service.clock(), "waiting": service.read(inbox.count)}
            return self._renderer.render(name, values | around, request.headers.get(ZONE_HEADER, ""))

        return HTMLResponse(await self._runner.call(build))

    async def _act(self, request: Request) -> Response:
        visitor, fields = await self._form(request)
        done = await self._runner.call(lambda service: forms.act(Visit(service, visitor, fields)))
        return self._message(request, "Done", done, 200)

    async def _check(self, request: Request) -> Response:
        visitor, fields = await self._form(request)
        shown = await self._runner.call(lambda service: forms.check_terms(Visit(service, visitor, fields)))
        return HTMLResponse(self._renderer.render(*shown))

    async def _events(self, request: Request) -> Response:
        await self._visitor(request)

        async def is_signed_in() -> bool:
            try:
                await self._visitor(request)
            except Refusal:
                return False
            return True

        # The header stops nginx from holding events back.
        events = self._changes.stream(is_signed_in)
        return StreamingResponse(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    async def _asset(self, request: Request) -> Response:
        asset = self._renderer.assets.get(request.path_params["name"])
        if asset is None:
            raise Refusal("not_found", "no such file is served.")
        # During an upgrade, a page from one replica may ask another for its files.
        is_current = request.query_params.get("v") == asset.version
        keep = {"Cache-Control": "max-age=31536000, immutable"} if is_current else {}
        return Response(asset.content, media_type=asset.media_type, headers=keep)

    async def _follow_link(self, request: Request) -> Response:
        """Exchange a one-time link for a session. A used link leads only to the inbox, as any address would."""
        code = "" if self._entrance.has_form else request.query_params.get("code", "")
        session = await self._entrance.sign_in(code) if code else None
        if session is None and not _is_navigation(request):
            await self._visitor(request)
        then = request.query_params.get("next", "")
        return self._opening(session or "", then if _OWN_PATH.fullmatch(then) else "/")

    async def _sign_in(self, request: Request) -> Response:
        fields = await guard.read_form(request)
        session = await self._entrance.sign_in(fields.get("token", "")) if self._entrance.has_form else None
        if session is None:
            return self._sign_in_page(request, fields.get("next", ""), was_wrong=True)
        then = fields.get("next", "")
        return self._opening(session, then if _OWN_PATH.fullmatch(then) else "/")

    async def _new_link(self, request: Request) -> Response:
        """Give a person who is signed in a link for another browser. On a server, each browser takes a token."""
        await self._visitor(request)
        if not isinstance(self._entrance, OneTimeLink):
            raise Refusal("not_found", "this console has no links. Sign in with your token.")
        return self._message(request, "A new link", self._entrance.new_link(), 200)

    async def _sign_out(self, request: Request) -> Response:
        visitor = await self._visitor(request)
        await self._entrance.sign_out(visitor.secret)
        return Response(status_code=204)

    def _opening(self, session: str = "", then: str | None = None) -> Response:
        """Answer with the empty page, whose script keeps a new `session` and goes to `then`, or else fills it."""
        values = {"session": session, "next": "" if then is None else self._renderer.url(then)}
        return HTMLResponse(self._renderer.render("opening", values))

    def _refused(self, request: Request, refusal: Refusal) -> Response:
        if refusal.code == "unauthorized" and not _wants_json(request):
            query = request.scope["query_string"].decode("latin-1")
            is_page = request.method == "GET" and self._path(request) != "/sign-in"
            then = f"{self._path(request)}?{query}".removesuffix("?") if is_page else ""
            return self._sign_in_page(request, then, was_wrong=False)
        status = _STATUS.get(refusal.code, 400)
        message = sentence(refusal.message)
        if status == 503:
            # The cause names the database, and the sender may be anybody.
            logger().error("database_away", cause=str(refusal))
            message = "The database does not answer. Try again shortly."
        title = "Not found" if status == 404 else "That did not work"
        return self._message(request, title, message, status)

    def _sign_in_page(self, request: Request, then: str, *, was_wrong: bool) -> Response:
        values = {
            "has_form": self._entrance.has_form,
            "was_wrong": was_wrong,
            "next": then if _OWN_PATH.fullmatch(then) else "",
        }
        headers = {"WWW-Authenticate": "Bearer"} if self._entrance.has_form else {}
        return HTMLResponse(self._renderer.render("sign_in", values), 401, headers)

    def _message(self, request: Request, title: str, message: str, status: int) -> Response:
        """Answer with one sentence: as data for the console's script, or else as a page."""
        if _wants_json(request):
            return JSONResponse({"message": message}, status)
        return HTMLResponse(self._renderer.render("message", {"title": title, "message": message}), status)


def _is_navigation(request: Request) -> bool:
    """Say whether a browser is opening an address. It then asks for HTML, and can send no credential."""
    scheme = request.headers.get("authorization", "").partition(" ")[0]
    has_credential = scheme.lower() == "bearer" or SESSION_HEADER in request.headers
    return "text/html" in request.headers.get("accept", "") and not has_credential


def _wants_json(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"
