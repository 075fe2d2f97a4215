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
FILES = {file.name: file.read_bytes() for file in (resources.files("dicast_gateway") / "static").iterdir()}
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
