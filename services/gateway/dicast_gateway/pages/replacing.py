"""The questions that come before a part of a draft is replaced or removed.

Each takes what is saved now, and not what the page showed, so it also covers what a colleague has added since.
"""

import zlib
from collections.abc import Sequence

from google.protobuf.message import Message
from starlette.responses import Response

from dicast.v1.files_pb2 import File, StoredFile
from dicast.v1.version_pb2 import Version
from dicast_gateway.pages.visit import Visit
from dicast_rules.digests import digest_of
from dicast_rules.images import plain_name
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.replacements import upload_in_words


def confirm_replacing(visit: Visit, replaced: Sequence[str], name: str) -> None:
    """`replaced` names what the upload of this name takes the place of, such as "checker check.cpp"."""
    if replaced:
        visit.confirm(f"Replace the earlier {' and '.join(replaced)} with {name}? The draft keeps no copy.")


def confirm_replacing_file(visit: Visit, kind: str, files: Sequence[StoredFile], new: File) -> None:
    """Asks if one of the files, each an image or an attachment, has the new one's name and another content."""
    name = plain_name(new.filename)
    if any(old.name == name and old.digest != digest_of(new.content) for old in files):
        confirm_replacing(visit, [f"{kind} {name}"], "this file")


def confirm_removing(visit: Visit, question: str, present: Message) -> None:
    """The form's field `fingerprint` is that of the thing as the page showed it."""
    if visit.form.text("fingerprint") != fingerprint(present):
        question = f"Someone has changed this since the page was loaded. {question}"
    visit.confirm(question)


def fingerprint(message: Message) -> str:
    return f"{zlib.crc32(message.SerializeToString(deterministic=True)):08x}"


def upload_reply(visit: Visit, name: str, before: Version, draft: Version) -> Response:
    """Says whether the upload added a file, replaced one or changed nothing."""
    done = upload_in_words(name, before, draft)
    return visit.done(outcome_in_words(done, before.revision, draft))
