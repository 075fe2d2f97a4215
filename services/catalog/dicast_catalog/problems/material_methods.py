"""MaterialService."""

import asyncio
from collections.abc import AsyncIterator

from dicast import uploads
from dicast.errors import Invalid, quoted
from dicast.v1 import material_pb2 as api
from dicast.v1.files_pb2 import File, StoredFile
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.problems import access, program_rules, version_rules
from dicast_catalog.problems.staging import Staging
from dicast_catalog.queue.overview import Overview
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has, task_of
from dicast_rules.drivers import PYTHON, included_for, unused_drivers
from dicast_rules.images import plain_name
from dicast_rules.source_languages import is_source
from dicast_server.blobs import Blobs


class Materials:
    def __init__(self, database: Database, blobs: Blobs, staging: Staging, overview: Overview) -> None:
        self._database = database
        self._blobs = blobs
        self._staging = staging
        self._overview = overview

    async def PutProgram(self, request: api.PutProgramRequest, caller: Caller) -> Version:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        check_has(stored.problem, Feature.TESTS)
        kind = stored.problem.kind
        program = program_rules.checked_program(request.program, request.files, self._overview.languages, kind)
        task_of(kind).shared.check_version(Version(programs=[program]))
        await self._blobs.write_all(file.content for file in request.files)
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            program_rules.put_program(edit.draft, program)
            if program.role == PROGRAM_ROLE_INCLUDED:
                await self._check_no_second_driver(edit.draft, program)
        return version_rules.shown(edit.problem, edit.draft)

    async def DeleteProgram(self, request: api.DeleteProgramRequest, caller: Caller) -> Version:
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            program_rules.delete_program(edit.draft, request.role, request.name, request.file)
        return version_rules.shown(edit.problem, edit.draft)

    async def DownloadProgramFile(self, request: api.DownloadProgramFileRequest, caller: Caller) -> AsyncIterator[File]:
        stored = await access.as_editor(self._database, caller, request.problem)
        version = (await access.version_of(self._database, stored, request.version)).version
        files = program_rules.program_named(version, request.role, request.name).files
        file = version_rules.file_named(files, request.file or files[0].name, "file")
        async for piece in uploads.named(file.name, self._blobs.stream(file.digest)):
            yield piece

    async def UploadAttachment(self, stream: AsyncIterator[api.UploadAttachmentRequest], caller: Caller) -> Version:
        request = await uploads.first(stream)
        await access.before_change(self._database, caller, request.problem, request.revision)
        name = plain_name(request.attachment.filename)
        if not name:
            raise Invalid("An attachment needs a file name.", "attachment")
        content = await self._staging.attachment(request, stream)
        file = StoredFile(name=name, digest=await self._blobs.write(content))
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            version_rules.put_file(edit.draft.attachments, file, "attachment")
        return version_rules.shown(edit.problem, edit.draft)

    async def DeleteAttachment(self, request: api.DeleteAttachmentRequest, caller: Caller) -> Version:
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            edit.draft.attachments.remove(version_rules.file_named(edit.draft.attachments, request.name, "attachment"))
        return version_rules.shown(edit.problem, edit.draft)

    async def DownloadAttachment(self, request: api.DownloadAttachmentRequest, caller: Caller) -> AsyncIterator[File]:
        version = await access.readable_version(self._database, caller, request.problem, request.version)
        file = version_rules.file_named(version.attachments, request.name, "attachment")
        async for piece in uploads.named(file.name, self._blobs.stream(file.digest)):
            yield piece

    async def _check_no_second_driver(self, draft: Version, added: Program) -> None:
        """Included files add up, so a mended driver under a new name would leave the old one in charge."""
        names = [file.name for file in added.files if is_source(file.name, PYTHON)]
        if not names:
            return
        files = [file for file in included_for(draft.programs, added.language) if is_source(file.name, PYTHON)]
        sources = {file.name: await self._blobs.read(file.digest) for file in files}
        unused = await asyncio.to_thread(unused_drivers, sources)
        for name in names:
            if name in unused:
                cause = f"{quoted(unused[name])} is the driver, and does not import it"
                raise Invalid(f"{quoted(name)} would never run: {cause}. To replace that, remove it first.", "files")
