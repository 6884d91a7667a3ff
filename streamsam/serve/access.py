"""Who may use the server: whoever has its token or, if it has none, programs on this computer."""

import hmac
import ipaddress
import re
from http import HTTPStatus

from websockets import Headers

from streamsam.errors import SettingsError, StreamSamError

TOKEN_VARIABLE = "STREAMSAM_TOKEN"
MAKE_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


class Refusal(StreamSamError):
    """Turns a request away before it becomes a WebSocket."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(host: str, token: str | None) -> None:
    """Raise unless it is safe to listen on `host`."""
    if token is None and not is_loopback(host):
        raise SettingsError(
            f"to listen beyond this computer, set {TOKEN_VARIABLE} to a secret. This makes one: {MAKE_TOKEN}"
        )
    if token is not None and not re.fullmatch(r"[\w.~+/=-]{16,256}", token, re.ASCII):
        raise SettingsError(
            f"{TOKEN_VARIABLE} needs 16 to 256 letters, digits or -_.~+/=. This makes one: {MAKE_TOKEN}"
        )


def check_request(headers: Headers, token_in_path: str, token: str | None) -> None:
    if token is None:
        _check_local(headers)
        if token_in_path:
            raise Refusal(HTTPStatus.NOT_FOUND, "this server has no token, so leave it out of the address")
        return
    schemes = (value.partition(" ") for value in headers.get_all("Authorization"))
    offers = [token_in_path, *(offer.strip() for scheme, _, offer in schemes if scheme.lower() == "bearer")]
    if not any(offer.isascii() and hmac.compare_digest(offer, token) for offer in offers):
        raise Refusal(
            HTTPStatus.UNAUTHORIZED, "give the token as `Authorization: Bearer TOKEN`, or as in /pcm/TOKEN"
        )


def _check_local(headers: Headers) -> None:
    """A browser and a tunnel both connect from this computer, on behalf of others.

    A browser names the page in Origin, and a page that points its own name at this computer shows in Host.
    Some libraries give the server itself as the origin, which no page can have, since we serve none.
    """
    host = ",".join(headers.get_all("Host"))
    name = re.sub(r":\d+$", "", host).strip("[]")
    is_page = any(origin.partition("://")[2] != host for origin in headers.get_all("Origin"))
    if is_page or not is_loopback(name) or any(header in headers for header in _PROXY_HEADERS):
        raise Refusal(
            HTTPStatus.FORBIDDEN,
            f"web pages and proxies need a token: start the server with {TOKEN_VARIABLE}",
        )
