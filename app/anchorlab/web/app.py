"""The web application."""

import secrets
from collections.abc import Collection, Iterator

from fastapi import Depends, FastAPI, Request
from fastapi.staticfiles import StaticFiles
from starlette.responses import Response
from starlette.types import Scope

from anchorlab.discovery import modules_of
from anchorlab.jobs.queues import Queues
from anchorlab.paths import STATIC
from anchorlab.web.access import enforce
from anchorlab.web.errors import handle_errors
from anchorlab.web.guard import Guard


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # kept, but checked, so an upgrade shows at once
        return response


def create_app(queues: Queues, hosts: Collection[str]) -> FastAPI:
    """`hosts` are the names that it answers to."""

    def wake_workers(request: Request) -> Iterator[None]:
        yield
        if request.method != "GET":
            queues.dispatch()

    app = FastAPI(
        title="Anchorlab",
        openapi_url=None,
        dependencies=[Depends(enforce), Depends(wake_workers)],
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.workspace = queues.workspace
    app.state.sign_in_token = secrets.token_urlsafe(24)
    app.add_middleware(Guard, hosts=hosts)
    handle_errors(app)
    app.mount("/static", _Assets(directory=STATIC))
    for page in modules_of("anchorlab.web.pages"):
        app.include_router(page.router)
    return app
