import asyncio
from collections.abc import Callable, Sequence

from dicast.client.calling import Calling, save, upload
from dicast.limits import MAX_PROGRAM_BYTES
from dicast.localfiles import FileLike, Target, read_small
from dicast.v1 import material_pb2 as materials
from dicast.v1 import verification_pb2 as verifications
from dicast.v1.judging_pb2 import TestResult
from dicast.v1.material_pb2_grpc import MaterialServiceStub
from dicast.v1.program_pb2 import Program, ProgramRole
from dicast.v1.test_pb2 import TestList
from dicast.v1.verification_pb2 import Verification
from dicast.v1.verification_pb2_grpc import VerificationServiceStub
from dicast.v1.version_pb2 import Version


class GradingCalls(Calling):
    async def put_program(self, problem: str, program: Program, *files: FileLike, revision: int) -> Version:
        """`program` has the role and settings. The first file is the source, and the rest its headers and such."""
        sent = [read_small(each, MAX_PROGRAM_BYTES, "a program") for each in files]
        request = materials.PutProgramRequest(problem=problem, revision=revision, program=program, files=sent)
        return await self._stub(MaterialServiceStub).PutProgram(request)

    async def delete_program(
        self, problem: str, role: ProgramRole.ValueType, name: str = "", *, revision: int, file: str = ""
    ) -> Version:
        """`file` removes only that one of the included files."""
        request = materials.DeleteProgramRequest(problem=problem, revision=revision, role=role, name=name, file=file)
        return await self._stub(MaterialServiceStub).DeleteProgram(request)

    async def download_program_file(
        self,
        problem: str,
        role: ProgramRole.ValueType,
        name: str,
        to: Target,
        *,
        file: str = "",
        version: str = "latest",
    ) -> None:
        request = materials.DownloadProgramFileRequest(
            problem=problem, version=version, role=role, name=name, file=file
        )
        await save(self._stub(MaterialServiceStub).DownloadProgramFile(request), to)

    async def upload_attachment(self, problem: str, file: FileLike, *, revision: int) -> Version:
        request = materials.UploadAttachmentRequest(problem=problem, revision=revision)
        return await upload(self._stub(MaterialServiceStub).UploadAttachment, request, attachment=file)

    async def delete_attachment(self, problem: str, name: str, *, revision: int) -> Version:
        request = materials.DeleteAttachmentRequest(problem=problem, revision=revision, name=name)
        return await self._stub(MaterialServiceStub).DeleteAttachment(request)

    async def download_attachment(self, problem: str, name: str, to: Target, *, version: str = "latest") -> None:
        request = materials.DownloadAttachmentRequest(problem=problem, version=version, name=name)
        await save(self._stub(MaterialServiceStub).DownloadAttachment(request), to)

    async def start_verification(self, problem: str) -> Verification:
        request = verifications.StartVerificationRequest(problem=problem)
        return await self._stub(VerificationServiceStub).StartVerification(request)

    async def get_verification(self, problem: str) -> Verification:
        request = verifications.GetVerificationRequest(problem=problem)
        return await self._repeatable(self._stub(VerificationServiceStub).GetVerification, request)

    async def verify(self, problem: str, progress: Callable[[Verification], object] = lambda _: None) -> Verification:
        """Starts a verification and waits for it."""
        found = await self.start_verification(problem)
        pause = 0.05
        while found.state == verifications.VERIFICATION_STATE_RUNNING:
            progress(found)
            pause = min(pause * 1.5, 1)
            await asyncio.sleep(pause)
            found = await self.get_verification(problem)
        return found

    async def fill_outputs(
        self, problem: str, tests: Sequence[int] = (), *, revision: int, solution: str = ""
    ) -> TestList:
        """`tests` are ids: by default, of those whose expected output is empty."""
        request = verifications.FillOutputsRequest(problem=problem, revision=revision, solution=solution, tests=tests)
        return await self._stub(VerificationServiceStub).FillOutputs(request)

    async def record_exchange(self, submission: int, number: int) -> TestResult:
        request = verifications.RecordExchangeRequest(submission=submission, number=number)
        return await self._stub(VerificationServiceStub).RecordExchange(request)
