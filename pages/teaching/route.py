"""The route that answers a drag. A rerun of the page could not keep up with the pointer."""

import asyncio
from collections.abc import Mapping

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from robust_core.errors import InputError
from robust_core.figures.playground import snapshot_traces
from robust_core.teaching.board import Settings, read_points
from robust_core.teaching.playground import snapshot

FITS_PATH = "teaching/fits"

# Python runs one thread at a time. With a thread each, a class of drags would starve the pages.
_TURN = asyncio.Lock()


async def playground_fits(request: Request) -> Response:
    """The traces for the points and settings in the address. Nothing is kept or looked up."""
    async with _TURN:
        return await run_in_threadpool(_answer, request.query_params)


def _answer(query: Mapping[str, str]) -> Response:
    try:
        found = snapshot(read_points(query.get("points", "")), Settings.from_query(query))
        return JSONResponse(snapshot_traces(found))
    except InputError as error:
        return PlainTextResponse(str(error), status_code=400)
