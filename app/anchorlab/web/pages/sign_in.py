"""The link that the server prints when it starts."""

import secrets

from fastapi import APIRouter, HTTPException, Request, Response

from anchorlab.services.sessions import start_session
from anchorlab.web.access import Who, allow, cookie_name
from anchorlab.web.responses import go_to
from anchorlab.web.subjects import TheWorkspace

router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
@allow(Who.ANYONE)
def sign_in(request: Request, workspace: TheWorkspace, token: str = "") -> Response:
    if not secrets.compare_digest(token.encode(), request.app.state.sign_in_token.encode()):
        raise HTTPException(401, "This link is not valid. Open the one that Anchorlab printed when it last started.")
    response = go_to(request, "/")
    response.set_cookie(cookie_name(request), start_session(workspace), httponly=True, samesite="lax")
    return response
