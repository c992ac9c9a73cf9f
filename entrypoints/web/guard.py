"""What every request must show before it is looked at, and what every answer tells the browser.

The token travels in each address and never in a cookie, which a browser would also send to every other port.
"""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, application: ASGIApp, token: str, port: int) -> None:
        self._application, self._token = application, token.encode()
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        objection = self._objection(Request(scope))
        await (PlainTextResponse(f"{objection}\n", 403) if objection else self._application)(
            scope, receive, with_headers
        )

    def _objection(self, request: Request) -> str:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if host not in self._hosts:  # another site's name, which it has made to lead here
            return f"The board answers only as {' or '.join(self._hosts)}."
        if origin != f"http://{host}" and (origin is not None or request.method not in ("GET", "HEAD")):
            return "The board takes requests only from its own pages."
        if not compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "This address lacks the board's token. Open the one that gsd web printed; each start has a new one."
        return ""
