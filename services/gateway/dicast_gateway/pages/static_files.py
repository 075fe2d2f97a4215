"""The stylesheets and scripts, compressed, at addresses that change with their content.

So a browser asks for each once, and never runs an old script on a new page.
"""

import gzip
import hashlib
import re
from importlib import resources
from pathlib import PurePath

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dicast.errors import NotFound

MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
SOURCES = resources.files("dicast_gateway") / "static"
INDENTATION = re.compile(rb"^ +", re.MULTILINE)
COMMENT_LINE = re.compile(rb"^//.*|^/\*((?!\*/).)*\*/$", re.MULTILINE)


def stripped(source: bytes) -> bytes:
    """Drops indentation, and comments that have a line to themselves. No text in the source may span lines.

    Every line stays where it is, so that a browser's error names the line of the source.
    """
    return COMMENT_LINE.sub(b"", INDENTATION.sub(b"", source))


FILES = {file.name: stripped(file.read_bytes()) for file in SOURCES.iterdir()}
COMPRESSED = {name: gzip.compress(content) for name, content in FILES.items()}
VERSION = hashlib.sha256(repr(sorted(FILES.items())).encode()).hexdigest()[:12]
STATIC_URL = f"/static/{VERSION}"


def imported_by(name: str) -> list[str]:
    """Returns all the modules that a script needs, so that a page can ask for them at once and not level by level."""
    found = [name]
    for module in found:  # it grows meanwhile
        for imported in re.findall(r'(?:from|import) "\./([\w.-]+)"', FILES[module].decode()):
            if imported not in found:
                found.append(imported)
    return found[1:]


async def static_file(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in FILES:
        raise NotFound("There is no file at this address.")
    # During an upgrade, a page of one version may ask a gateway of another.
    is_ours = request.path_params["version"] == VERSION
    headers = {"Cache-Control": "max-age=31536000, immutable" if is_ours else "no-store", "Vary": "Accept-Encoding"}
    content = FILES[name]
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
        content = COMPRESSED[name]
    return Response(content, headers=headers, media_type=MEDIA_TYPES[PurePath(name).suffix])


static_route = Route("/static/{version}/{name}", static_file)
