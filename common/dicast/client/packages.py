import asyncio
import os
import stat
import tempfile
import zipfile
from pathlib import Path
from typing import IO

from dicast import uploads
from dicast.client.calling import Calling, save, upload
from dicast.localfiles import FileLike, Target, unreadable
from dicast.v1 import package_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.package_pb2_grpc import PackageServiceStub
from dicast.v1.problem_pb2 import Problem


class PackageCalls(Calling):
    async def check_package(self, package: FileLike | IO[bytes]) -> api.PackageReport:
        """A ZIP, a stream of one that can seek, or a folder."""
        check = self._stub(PackageServiceStub).CheckPackage
        if not isinstance(package, str | os.PathLike | bytes | File):
            return await check(uploads.split(api.CheckPackageRequest(), {"package": package}))
        if not isinstance(package, str | os.PathLike) or not await asyncio.to_thread(os.path.isdir, package):
            return await upload(check, api.CheckPackageRequest(), package=package)
        with tempfile.TemporaryFile() as packed:
            await asyncio.to_thread(pack_folder, Path(package), packed)
            return await self.check_package(packed)

    async def import_package(self, report: api.PackageReport, slug: str, *, revision: int = 0) -> Problem:
        """With the `revision` of an existing problem, it replaces that one's draft."""
        request = api.ImportPackageRequest(import_id=report.import_id, slug=slug, revision=revision)
        return await self._stub(PackageServiceStub).ImportPackage(request)

    async def export_package(self, problem: str, to: Target, *, version: str | int = "") -> None:
        request = api.ExportPackageRequest(problem=problem, version=str(version))
        await save(self._stub(PackageServiceStub).ExportPackage(request), to)


def pack_folder(folder: Path, target: IO[bytes]) -> None:
    """Links are packed as links, so nothing outside the folder is sent. Hidden folders, such as .git, are left out."""

    def refuse(error: OSError) -> None:
        raise unreadable(error)

    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for above, folders, files in os.walk(folder, onerror=refuse):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(above, name) for name in folders + files):
                name = os.fsencode(path.relative_to(folder)).decode(errors="replace")
                if path.is_symlink():
                    link = zipfile.ZipInfo(name)
                    link.external_attr = stat.S_IFLNK << 16
                    archive.writestr(link, os.fsencode(os.readlink(path)))
                elif path.is_file():
                    archive.write(path, name)
