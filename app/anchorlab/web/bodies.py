"""Take a file from a request's raw body, a piece at a time, so that it is never held in memory."""

from urllib.parse import unquote

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from anchorlab.core.errors import UserError
from anchorlab.services.uploads import Sink


def file_name(request: Request) -> str:
    """In a header, not in the URL: a file can be named after a patient."""
    return unquote(request.headers.get("x-file-name", ""))


async def pour(request: Request, sink: Sink) -> None:
    sink.expect(int(request.headers.get("content-length", 0)))
    try:
        async for chunk in request.stream():
            await run_in_threadpool(sink.write, chunk)
    except ClientDisconnect:
        raise UserError("The upload was broken off. Add the file again.") from None
