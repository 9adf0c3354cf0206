"""Read and search the manual. It needs no sign-in, since it holds no record and explains how to sign in."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from anchorlab.web.access import Who, allow
from anchorlab.web.manual.pages import manual_files, manual_pages, table_of_contents
from anchorlab.web.manual.search import search_manual
from anchorlab.web.responses import go_to, render

router = APIRouter(prefix="/manual", include_in_schema=False)


@router.get("")
@allow(Who.ANYONE)
def front_page(request: Request) -> Response:
    """Go to the index, at an address from which its relative links work."""
    return go_to(request, "/manual/index")


@router.get("/search")
@allow(Who.ANYONE)
def search(request: Request, words: Annotated[str, Query(max_length=200)] = "") -> Response:
    """List the sections that hold the words."""
    matches = search_manual(words)
    return render(request, "manual/search.html", contents=table_of_contents(), page=None, words=words, matches=matches)


@router.get("/{name:path}")
@allow(Who.ANYONE)
def page_or_file(request: Request, name: str) -> Response:
    """Show a page, or send a picture or another file that a page links to."""
    if page := manual_pages().get(name.removesuffix(".md") or "index"):
        return render(request, "manual/page.html", contents=table_of_contents(), page=page, words="")
    if path := manual_files().get(name):
        return FileResponse(path)
    raise HTTPException(404, "The manual has no such page. Choose Help for its contents.")
