"""Puts the catalog together and runs it."""

import asyncio
import contextlib
import functools

from dicast.api import public_services
from dicast.blobs import Blobs, connect_to_testfiles
from dicast.lifecycle import announce_ready
from dicast.limits import size_limits
from dicast.queue import connect_to_nats
from dicast.server import serving
from dicast.settings import secret_setting, setting
from dicast_catalog.accounts.authentication import authenticate
from dicast_catalog.accounts.methods import Users
from dicast_catalog.accounts.token_methods import Tokens
from dicast_catalog.accounts.token_store import set_admin_token
from dicast_catalog.database import open_database
from dicast_catalog.housekeeping import keep_house
from dicast_catalog.problems.archive_methods import Archives
from dicast_catalog.problems.methods import Problems
from dicast_catalog.problems.staging import Staging
from dicast_catalog.problems.testset_methods import Tests
from dicast_catalog.problems.version_methods import Versions
from dicast_catalog.submissions.dispatch import Dispatcher
from dicast_catalog.submissions.intake import Intake
from dicast_catalog.submissions.methods import Submissions


async def serve() -> None:
    limits, database_url, gateway_secret = size_limits(), setting("DATABASE_URL"), secret_setting("GATEWAY_SECRET")
    async with contextlib.AsyncExitStack() as resources:
        testfiles = connect_to_testfiles("CATALOG_SECRET")
        resources.push_async_callback(testfiles.close)
        blobs = Blobs(testfiles)
        database = await resources.enter_async_context(open_database(database_url))
        if setting("ADMIN_TOKEN", ""):
            await set_admin_token(database, secret_setting("ADMIN_TOKEN"))
        nats = await resources.enter_async_context(connect_to_nats("catalog"))
        tasks = await resources.enter_async_context(asyncio.TaskGroup())
        dispatcher = Dispatcher(database, nats, blobs, tasks)
        await dispatcher.start()
        tasks.create_task(keep_house(database))

        staging = Staging(testfiles, limits)
        submissions = Submissions(database, nats, blobs, Intake(database, blobs, dispatcher))
        by_name = {
            "ArchiveService": Archives(database, staging, limits.tests),
            "LanguageService": submissions,
            "ProblemService": Problems(database, blobs),
            "SubmissionService": submissions,
            "TestService": Tests(database, blobs, staging, limits.tests),
            "TokenService": Tokens(database),
            "UserService": Users(database),
            "VersionService": Versions(database, blobs, limits.tests),
        }
        services = {service: by_name[service.name] for service in public_services()}
        who_is_calling = functools.partial(authenticate, database, gateway_secret)
        async with serving(setting("LISTEN", "127.0.0.1:8081"), services, who_is_calling):
            announce_ready()
            await asyncio.Future()
