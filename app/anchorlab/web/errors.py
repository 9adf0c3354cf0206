"""Turn errors into a page for a person, or into {"error": ...} for a script."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.web.responses import render


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(UserError)
    def user_error(request: Request, error: UserError) -> Response:
        return _answer(request, 404 if isinstance(error, NotFoundError) else 422, str(error))

    @app.exception_handler(HTTPException)
    def http_error(request: Request, error: HTTPException) -> Response:
        message = "There is no such page." if error.detail == "Not Found" else error.detail
        response = _answer(request, error.status_code, message)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    def invalid_request(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return _answer(request, 422, f"Check “{str(problem['loc'][-1]).replace('_', ' ')}”: {problem['msg']}.")


def _answer(request: Request, status: int, message: str) -> Response:
    if "text/html" in request.headers.get("accept", "") and "hx-request" not in request.headers:
        return render(request, "error.html", status, status=status, message=message, cohort=None, phenotype=None)
    return JSONResponse({"error": message}, status)
