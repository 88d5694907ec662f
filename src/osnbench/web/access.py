"""Who may use the server: this machine, or whoever has the token, and never another site's page."""

import base64
import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from osnbench.core.errors import OsnbenchError

_SHORTEST_TOKEN = 16

# The report brings its own policy for scripts and styles, and the page's is in index.html.
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_token_rule(host: str, token: str | None) -> None:
    advice = "`python -c 'import secrets; print(secrets.token_urlsafe())'` makes one"
    if not token and not is_loopback(host):
        raise OsnbenchError(
            f"Other machines can reach {host or 'that address'}, so listening there needs a token "
            f"in OSNBENCH_TOKEN; {advice}"
        )
    if token and len(token) < _SHORTEST_TOKEN:
        raise OsnbenchError(f"The token needs at least {_SHORTEST_TOKEN} characters; {advice}")


class Guard:
    """Stands before every route, so a refused upload is never read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # A site can point its own name at this machine, and its pages then count as ours.
        if not self._token and not is_loopback(_hostname(headers.get("host", ""))):
            return JSONResponse({"detail": "Without a token, use 127.0.0.1 or localhost"}, 403)
        if _is_from_another_site(scope, headers):
            return JSONResponse({"detail": "Other sites' pages cannot use this server"}, 403)
        if self._token and not secrets.compare_digest(_given_token(headers), self._token.encode()):
            detail = "Send the token as a bearer token, or as the password with any user name"
            return JSONResponse(
                {"detail": detail}, 401, {"WWW-Authenticate": 'Basic realm="osnbench"'}
            )
        return None


def _hostname(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _is_from_another_site(scope: Scope, headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        follows_a_link = headers.get("sec-fetch-dest") == "document" and scope["method"] == "GET"
        return site not in ("same-origin", "none") and not follows_a_link
    # Browsers leave that header out on plain HTTP to another machine, but always name the origin
    # of a request that changes something. Other clients send neither.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _given_token(headers: Headers) -> bytes:
    """Browsers ask for a password by themselves, and send it to this origin alone."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
