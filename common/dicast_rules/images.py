"""What a statement can show, and what its files are called."""

import re
from urllib.parse import unquote

from dicast.v1.version_pb2 import Version

IMAGE_START = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
IMAGE_MARKUP = re.compile(
    r"""
    ^[ ]{0,3}(?P<fence>```|~~~)[^`\n]*+\n(?s:.*?)(?:^[ ]{0,3}(?P=fence)|\Z)  # code and escapes show no image
    | (?P<ticks>`{1,3}+)[^`\n]++(?P=ticks)
    | \\.
    | ^[ ]{0,3}\[(?P<defined>[^\[\]\n]++)\]:[ ]*+<?(?P<definition>[^\s<>]++)
    | !\[(?P<description>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]
        (?: \(\s*+(?:<(?P<bracketed>[^<>\n]++)>|(?P<bare>[^\s()]++))(?:\s++"[^"\n]*+")?\s*+\)
        | \[(?P<label>[^\[\]]*+)\] )?
    """,
    re.VERBOSE | re.MULTILINE,
)
"""Unlike a Markdown parser, it takes time in proportion to the text, so a service can run it on its event loop."""


def plain_name(filename: str) -> str:
    """Returns a name for the file that Markdown and addresses take as it is."""
    return re.sub(r"[^\w.]+", "-", filename).strip(".-")[-100:]


def images_shown_by(statement: str) -> list[str]:
    """Returns the names of the problem's own images that the statement uses, each once."""
    matches = list(IMAGE_MARKUP.finditer(statement))
    definitions = {each["defined"].lower(): each["definition"] for each in matches if each["defined"]}
    sources = []
    for match in matches:
        if match["description"] is not None:
            label = match["label"] or match["description"]
            sources.append(match["bracketed"] or match["bare"] or definitions.get(label.lower()))
    return list(dict.fromkeys(unquote(source) for source in sources if source and "//" not in source))


def missing_images(version: Version) -> list[str]:
    present = {image.name for image in version.images}
    return [name for name in images_shown_by(version.statement) if name not in present]


def removal_in_words(name: str, after: Version) -> str:
    if name in missing_images(after):
        return f"Removed {name}. The statement still uses it, and shows a gap there."
    return f"Removed {name}."
