"""The route that answers a drag. A rerun of the page could not keep up with the pointer."""

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from robust_core.figures.playground import snapshot_traces
from robust_core.teaching.board import Settings, read_points
from robust_core.teaching.playground import snapshot

FITS_PATH = "teaching/fits"


def playground_fits(request: Request) -> Response:
    """The traces for the points and settings in the address. Nothing is kept or looked up."""
    try:
        points = read_points(request.query_params.get("points", ""))
        settings = Settings.from_query(request.query_params)
        return JSONResponse(snapshot_traces(snapshot(points, settings)))
    except ValueError as error:
        return PlainTextResponse(str(error), status_code=400)
