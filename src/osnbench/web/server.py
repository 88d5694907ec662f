"""Starting the server."""

import socket
from contextlib import closing

import uvicorn

from osnbench.core.console import console
from osnbench.core.errors import OsnbenchError
from osnbench.web.access import check_token_rule
from osnbench.web.app import create_app
from osnbench.web.service import Service


def serve(service: Service, host: str, port: int, token: str | None) -> None:
    """Returns when the server is told to stop. Port 0 takes any free one."""
    check_token_rule(host, token)
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except OSError as error:
        raise OsnbenchError(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
    with listener, closing(service):
        console.print("Loading the models")
        service.load()
        config = uvicorn.Config(
            create_app(service, token),
            log_level="warning",
            ws="none",
            # Otherwise a request that waits for its job would keep the server from stopping.
            timeout_graceful_shutdown=1,
        )
        address = f"[{host}]" if is_ipv6 else host
        print(f"Serving on http://{address}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(config).run([listener])
