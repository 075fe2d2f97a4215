from collections.abc import Iterable, Sequence
from typing import Literal

from dicast.client.calling import Calling, Listing, given, new_request_id, save
from dicast.client.inline import CheckerLike, ComparisonLike, TestLike, checker_message, inline_tests, token_rule
from dicast.errors import Invalid
from dicast.limits import MAX_IMAGE_BYTES
from dicast.localfiles import FileLike, Target, read_small
from dicast.v1 import problem_pb2 as problems
from dicast.v1 import version_pb2 as versions
from dicast.v1.problem_pb2 import Feedback, Problem, ProblemKind
from dicast.v1.problem_pb2_grpc import ProblemServiceStub
from dicast.v1.program_pb2 import Group, TokenRule
from dicast.v1.version_pb2 import Comparison, Sample, Version
from dicast.v1.version_pb2_grpc import VersionServiceStub


class ProblemCalls(Calling):
    async def create_problem(
        self,
        slug: str,
        *,
        title: str = "",
        time_limit_ms: int | None = None,
        memory_limit_mb: int | None = None,
        public: bool = False,
        feedback: Feedback.ValueType = problems.FEEDBACK_FULL,
        kind: ProblemKind.ValueType = problems.PROBLEM_KIND_PROGRAM,
    ) -> Problem:
        limits, _ = given(time_limit_ms=time_limit_ms, memory_limit_mb=memory_limit_mb)
        problem = Problem(slug=slug, title=title, public=public, feedback=feedback, kind=kind, **limits)
        request = problems.CreateProblemRequest(problem=problem, request_id=new_request_id())
        return await self._repeatable(self._stub(ProblemServiceStub).CreateProblem, request)

    async def put_problem(
        self,
        slug: str,
        tests: Iterable[TestLike] | None = None,
        *,
        kind: ProblemKind.ValueType = problems.PROBLEM_KIND_UNSPECIFIED,
        samples: Iterable[TestLike] | None = None,
        title: str | None = None,
        statement: str | None = None,
        time_limit_ms: int | None = None,
        memory_limit_mb: int | None = None,
        comparison: ComparisonLike | None = None,
        checker: CheckerLike | None = None,
        ignore_prompts: bool | None = None,
        any_order: bool | None = None,
        public: bool | None = None,
        feedback: Feedback.ValueType = problems.FEEDBACK_UNSPECIFIED,
        keep_line_endings: bool = False,
        include_draft: bool = False,
        unverified: bool = False,
        ignore_warnings: bool = False,
    ) -> problems.PutProblemResponse:
        """Creates or updates the problem and publishes it, unless it has all of this already.

        A test or a sample is a pair of texts, or a dict with `input`, `output` and perhaps `points` and limits. What is
        not given stays as it is, and `samples=[]` removes the samples. The response says whether anything `changed`.
        """
        if comparison is not None and checker is not None:
            raise TypeError("Give a `comparison` or a `checker`, but not both.")
        hidden_tests = inline_tests("tests", () if tests is None else tests)
        if tests is not None and not hidden_tests:  # the service would keep the earlier tests, and grade on those
            raise Invalid("The list of tests is empty. Give some, or leave it out to keep the present ones.", "tests")
        inline_samples = inline_tests("samples", () if samples is None else samples)
        request = problems.PutProblemRequest(
            problem=slug,
            kind=kind,
            tests=hidden_tests,
            samples=inline_samples,
            remove_samples=samples is not None and not inline_samples,
            title=title,
            statement=statement,
            time_limit_ms=time_limit_ms,
            memory_limit_mb=memory_limit_mb,
            tokens=token_rule(comparison),
            checker=checker_message(checker),
            ignore_prompts=ignore_prompts,
            any_order=any_order,
            public=public,
            feedback=feedback,
            keep_line_endings=keep_line_endings,
            include_draft=include_draft,
            unverified=unverified,
            ignore_warnings=ignore_warnings,
        )
        if comparison == "lines":
            request.lines = True
        return await self._repeatable(self._stub(ProblemServiceStub).PutProblem, request)

    async def get_problem(self, problem: str) -> Problem:
        return await self._repeatable(
            self._stub(ProblemServiceStub).GetProblem, problems.GetProblemRequest(problem=problem)
        )

    async def list_problems(
        self,
        query: str = "",
        *,
        editable: bool = False,
        archived: bool = False,
        limit: int | None = None,
        after: str = "",
    ) -> Listing[Problem]:
        request = problems.ListProblemsRequest(query=query, editable=editable, archived=archived)
        return await self._pages(self._stub(ProblemServiceStub).ListProblems, request, "problems", limit, after)

    async def update_problem(
        self,
        problem: str,
        *,
        public: bool | None = None,
        feedback: Feedback.ValueType | None = None,
        archived: bool | None = None,
        owner: str | None = None,
    ) -> Problem:
        """These settings are not versioned, and take effect at once."""
        values, mask = given(public=public, feedback=feedback, archived=archived, owner=owner)
        request = problems.UpdateProblemRequest(slug=problem, problem=Problem(**values), update_mask=mask)
        return await self._stub(ProblemServiceStub).UpdateProblem(request)

    async def add_editor(self, problem: str, user: str) -> Problem:
        return await self._stub(ProblemServiceStub).AddEditor(problems.AddEditorRequest(problem=problem, user=user))

    async def remove_editor(self, problem: str, user: str) -> Problem:
        return await self._stub(ProblemServiceStub).RemoveEditor(
            problems.RemoveEditorRequest(problem=problem, user=user)
        )

    async def publish(
        self,
        problem: str,
        *,
        revision: int,
        public: bool | None = None,
        unverified: bool = False,
        ignore_warnings: bool = False,
    ) -> Problem:
        """`unverified` publishes it although its verification has failed or is outdated.

        `ignore_warnings` publishes it although an image is missing, or the model workbook fails a rule.
        """
        request = problems.PublishProblemRequest(
            problem=problem, revision=revision, public=public, unverified=unverified, ignore_warnings=ignore_warnings
        )
        return await self._stub(ProblemServiceStub).PublishProblem(request)

    async def get_version(self, problem: str, version: str | int = "latest") -> Version:
        """A version is a number, "draft", "published" or "latest"."""
        request = versions.GetVersionRequest(problem=problem, version=str(version))
        return await self._repeatable(self._stub(VersionServiceStub).GetVersion, request)

    async def list_versions(self, problem: str, *, limit: int | None = None, after: str = "") -> Listing[Version]:
        request = versions.ListVersionsRequest(problem=problem)
        return await self._pages(self._stub(VersionServiceStub).ListVersions, request, "versions", limit, after)

    async def compare_versions(self, problem: str, before: str | int = "", after: str | int = "") -> Comparison:
        request = versions.CompareVersionsRequest(problem=problem, before=str(before), after=str(after))
        return await self._repeatable(self._stub(VersionServiceStub).CompareVersions, request)

    async def update_draft(
        self,
        /,
        problem: str,
        *,
        revision: int,
        title: str | None = None,
        statement: str | None = None,
        samples: Sequence[Sample] | None = None,
        time_limit_ms: int | None = None,
        memory_limit_mb: int | None = None,
        comparison: TokenRule | Literal["lines"] | None = None,
        groups: Sequence[Group] | None = None,
        languages: Sequence[str] | None = None,
        **settings: str | int | bool | None,
    ) -> Version:
        """Changes the fields that are given and not None.

        `settings` are the other plain fields of Version, such as `credit`, `output_limit_mb` and `stop_at_failure`.
        """
        for name in settings:
            if name not in Version.DESCRIPTOR.fields_by_name:
                raise TypeError(f"update_draft() got an unexpected keyword argument {name!r}")
        values, mask = given(
            tokens=comparison,
            groups=groups,
            languages=languages,
            title=title,
            statement=statement,
            samples=samples,
            time_limit_ms=time_limit_ms,
            memory_limit_mb=memory_limit_mb,
            **settings,
        )
        if comparison == "lines":
            del values["tokens"]
        request = versions.UpdateDraftRequest(
            problem=problem, revision=revision, draft=Version(**values), update_mask=mask
        )
        return await self._stub(VersionServiceStub).UpdateDraft(request)

    async def discard_draft(self, problem: str, *, revision: int) -> Version:
        request = versions.DiscardDraftRequest(problem=problem, revision=revision)
        return await self._stub(VersionServiceStub).DiscardDraft(request)

    async def restore_version(self, problem: str, version: str | int, *, revision: int) -> Version:
        request = versions.RestoreVersionRequest(problem=problem, version=str(version), revision=revision)
        return await self._stub(VersionServiceStub).RestoreVersion(request)

    async def upload_image(self, problem: str, image: FileLike, *, revision: int) -> Version:
        file = read_small(image, MAX_IMAGE_BYTES, "an image")
        request = versions.UploadImageRequest(problem=problem, revision=revision, image=file)
        return await self._stub(VersionServiceStub).UploadImage(request)

    async def delete_image(self, problem: str, name: str, *, revision: int) -> Version:
        request = versions.DeleteImageRequest(problem=problem, revision=revision, name=name)
        return await self._stub(VersionServiceStub).DeleteImage(request)

    async def download_image(self, problem: str, name: str, to: Target, *, version: str | int = "latest") -> None:
        request = versions.DownloadImageRequest(problem=problem, version=str(version), name=name)
        await save(self._stub(VersionServiceStub).DownloadImage(request), to)
