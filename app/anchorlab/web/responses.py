"""Build responses: pages, redirects and downloads."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from anchorlab.core.prose import counted, interval, interval_format
from anchorlab.core.validation.reportable import WITHHELD
from anchorlab.paths import TEMPLATES
from anchorlab.web.access import Who, may
from anchorlab.web.manual.help_links import HELP_PAGES

templates = Environment(
    loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def _moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


templates.filters.update(number="{:,}".format, plural=counted, moment=_moment)
templates.globals.update(interval=interval, interval_format=interval_format, WITHHELD=WITHHELD)


def root_of(request: Request) -> str:
    """The path under which a proxy serves the product, or ""."""
    return str(request.scope.get("root_path", ""))


def render(request: Request, template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    """Render a template, which also gets `request`, `root`, `may`, `cohort`, `phenotype` and its URL as `here`."""
    cohort, phenotype = (getattr(request.state, name, None) for name in ("cohort", "phenotype"))
    here = f"{root_of(request)}/phenotypes/{phenotype.id}" if phenotype else ""
    shared = {"request": request, "root": root_of(request), "cohort": cohort, "phenotype": phenotype, "here": here}
    shared["may"] = lambda who: may(request, Who(who))
    shared["help_page"] = HELP_PAGES.get(template)
    return HTMLResponse(templates.get_template(template).render(shared | values), status_code)


def go_to(request: Request, path: str) -> Response:
    """Send the browser to another of our pages, also from an htmx form."""
    if "hx-request" in request.headers:
        return Response(headers={"HX-Redirect": root_of(request) + path})
    return RedirectResponse(root_of(request) + path, 303)


def saved() -> Response:
    """The answer to an htmx form that has changed a phenotype: its dialog closes and the page catches up."""
    return Response(status_code=204, headers={"HX-Trigger": "saved"})


def download(content: bytes, name: str, media_type: str) -> Response:
    """A file for the browser to save. `name` can be anything that a user typed."""
    name = re.sub(r"[^\w.]+", "-", name).strip("-.")
    plain = re.sub("[^ -~]", "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})
