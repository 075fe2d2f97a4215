"""Puts the catalog together and runs it."""

import asyncio
import contextlib

from dicast.api import public_services
from dicast.limits import size_limits
from dicast.settings import secret_setting, setting
from dicast_catalog.accounts.methods import Users
from dicast_catalog.accounts.revocation import Revocations
from dicast_catalog.accounts.rules import token_hash
from dicast_catalog.accounts.signing_in import SignIns
from dicast_catalog.accounts.token_methods import Tokens
from dicast_catalog.accounts.token_store import set_admin_token
from dicast_catalog.api.admission import Admission
from dicast_catalog.api.checker_trial import CheckerTrial
from dicast_catalog.api.cluster_methods import Cluster
from dicast_catalog.api.history_methods import History
from dicast_catalog.api.housekeeping import keep_house
from dicast_catalog.api.inline_publishing import InlineProblems
from dicast_catalog.api.package_methods import Packages
from dicast_catalog.api.testset_methods import Tests
from dicast_catalog.api.version_methods import Versions
from dicast_catalog.api.workbook_methods import Rules
from dicast_catalog.contests.clarification_methods import Clarifications
from dicast_catalog.contests.live import LiveContests
from dicast_catalog.contests.methods import Contests
from dicast_catalog.contests.scoreboard_methods import Scoreboards
from dicast_catalog.contests.team_methods import Teams
from dicast_catalog.executions.expiry import keep_deleting_expired
from dicast_catalog.executions.following import Followers
from dicast_catalog.executions.gathering import Gathering
from dicast_catalog.executions.intake import ExecutionIntake
from dicast_catalog.executions.methods import Executions
from dicast_catalog.executions.recipient import ExecutionRecipient
from dicast_catalog.executions.waiters import Waiters
from dicast_catalog.judgings.job_maker import JobMaker
from dicast_catalog.judgings.plans import Plans
from dicast_catalog.judgings.recipients import SolutionRecipient
from dicast_catalog.judgings.results import Results
from dicast_catalog.platform.database import database_url, open_database
from dicast_catalog.platform.destinations import allowed_networks
from dicast_catalog.platform.disk import Disk
from dicast_catalog.platform.news import News
from dicast_catalog.problems.archive_methods import Archives
from dicast_catalog.problems.group_methods import Groups
from dicast_catalog.problems.material_methods import Materials
from dicast_catalog.problems.staging import Staging
from dicast_catalog.queue.dispatch import Dispatcher
from dicast_catalog.queue.overview import Overview
from dicast_catalog.receipts.methods import Requests
from dicast_catalog.receipts.once import with_receipts
from dicast_catalog.rejudging.methods import Rejudges
from dicast_catalog.rejudging.preparing import Preparer
from dicast_catalog.runs.internal_runs import InternalRuns
from dicast_catalog.storage import StorageShares
from dicast_catalog.submissions.intake import Intake
from dicast_catalog.submissions.methods import Submissions
from dicast_catalog.verification.methods import Verifications
from dicast_catalog.webhooks.methods import Webhooks
from dicast_catalog.webhooks.running import Deliverer
from dicast_catalog.webhooks.transport import Transport
from dicast_server.blobs import Blobs, connect_to_testfiles
from dicast_server.lifecycle import allow_many_connections, freeze_start_up_objects, switch_threads_often
from dicast_server.monitoring import ready_while
from dicast_server.queue import CATALOG, connect_to_nats
from dicast_server.server import serving


async def serve() -> None:
    limits = size_limits()
    url = database_url()
    gateway_secret = secret_setting("GATEWAY_SECRET")
    disk = Disk()
    networks = allowed_networks()
    allow_many_connections()
    switch_threads_often()
    async with contextlib.AsyncExitStack() as resources:
        testfiles = connect_to_testfiles("CATALOG_SECRET")
        resources.push_async_callback(testfiles.close)
        blobs = Blobs(testfiles)
        database = await resources.enter_async_context(open_database(url))
        if setting("ADMIN_TOKEN", ""):
            await set_admin_token(database, token_hash(secret_setting("ADMIN_TOKEN")))
        nats = await resources.enter_async_context(connect_to_nats(CATALOG))
        transport = Transport(networks)
        resources.push_async_callback(transport.close)
        tasks = await resources.enter_async_context(asyncio.TaskGroup())
        plans = Plans(database, blobs)
        overview = Overview(database)
        news = News(database, nats)
        shares = StorageShares(database)
        dispatcher = Dispatcher(database, nats, overview, tasks)
        waiters = Waiters(database, nats)
        await waiters.start(tasks)
        solution_recipient = SolutionRecipient(database, nats, plans, shares)
        has_deliveries = asyncio.Event()
        execution_recipient = ExecutionRecipient(database, waiters, shares, has_deliveries)
        results = Results(database, blobs, overview, solution_recipient, execution_recipient, dispatcher.send_soon)
        await dispatcher.start(results.take)
        await news.start(tasks)
        live = LiveContests(database, news, tasks)
        preparer = Preparer(database, blobs, plans, overview, dispatcher.send_soon)
        tasks.create_task(preparer.keep_preparing())
        tasks.create_task(keep_house(database, testfiles))
        tasks.create_task(keep_deleting_expired(database, blobs))
        deliverer = Deliverer(database, news, blobs, transport, has_deliveries)
        deliverer.start(tasks)
        revocations = Revocations(database, nats)
        await revocations.start(tasks)

        sign_ins = SignIns(database)
        staging = Staging(testfiles, limits)
        job_maker = JobMaker(blobs, overview, dispatcher)
        intake = Intake(database, blobs, plans, job_maker, shares, disk)
        execution_intake = ExecutionIntake(database, blobs, overview, job_maker, shares, disk)
        followers = Followers(database, nats, waiters)
        gathering = Gathering(followers, overview)
        executions = Executions(
            database, blobs, execution_intake, gathering, followers, waiters, dispatcher, shares, disk
        )
        cluster = Cluster(database, overview, disk)
        internal_runs = InternalRuns(database, nats, job_maker)
        verifications = Verifications(database, blobs, staging, internal_runs, overview)
        trial = CheckerTrial(execution_intake, followers)
        problems = InlineProblems(database, blobs, verifications, trial, staging, overview, shares, disk, limits.tests)
        by_name = {
            "ArchiveService": Archives(database, staging, limits.tests),
            "ClarificationService": Clarifications(database, live),
            "ClusterService": cluster,
            "ContestService": Contests(database, live, overview),
            "ExecutionService": executions,
            "GroupService": Groups(database),
            "HistoryService": History(database, news),
            "LanguageService": cluster,
            "MaterialService": Materials(database, blobs, staging, overview),
            "PackageService": Packages(database, staging),
            "ProblemService": problems,
            "RejudgeService": Rejudges(database, live, overview, preparer),
            "RequestService": Requests(database),
            "RuleService": Rules(database, blobs, internal_runs),
            "ScoreboardService": Scoreboards(database, live),
            "SubmissionService": Submissions(database, nats, blobs, plans, intake),
            "TeamService": Teams(database),
            "TestService": Tests(database, blobs, staging, limits.tests),
            "TokenService": Tokens(database, sign_ins, revocations),
            "UserService": Users(database, sign_ins, revocations),
            "VerificationService": verifications,
            "VersionService": Versions(database, blobs, limits.tests),
            "WebhookService": Webhooks(database, news, transport, networks, deliverer),
        }
        services = {each: with_receipts(database, each, by_name[each.name]) for each in public_services()}
        admission = Admission(database, gateway_secret, revocations, shares, disk)
        freeze_start_up_objects()
        async with serving(setting("LISTEN", "127.0.0.1:8081"), services, admission.admit):
            with ready_while(lambda: database.fetch("SELECT")):
                await asyncio.Future()
