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
from dicast_catalog.accounts.rules import token_hash
from dicast_catalog.accounts.store import set_admin_token
from dicast_catalog.database import open_database
from dicast_catalog.problems.archive_methods import Archives
from dicast_catalog.problems.methods import Problems
from dicast_catalog.problems.testset_methods import Tests
from dicast_catalog.submissions.dispatch import Dispatcher
from dicast_catalog.submissions.methods import Submissions


async def serve() -> None:
    limits, database_url = size_limits(), setting("DATABASE_URL")
    async with contextlib.AsyncExitStack() as resources:
        testfiles = connect_to_testfiles("CATALOG_SECRET")
        resources.push_async_callback(testfiles.close)
        blobs = Blobs(testfiles)
        database = await resources.enter_async_context(open_database(database_url))
        if setting("ADMIN_TOKEN", ""):
            await set_admin_token(database, token_hash(secret_setting("ADMIN_TOKEN")))
        nats = await resources.enter_async_context(connect_to_nats("catalog"))
        dispatcher = Dispatcher(database, nats, blobs, await resources.enter_async_context(asyncio.TaskGroup()))
        await dispatcher.start()

        submissions = Submissions(database, nats, blobs, dispatcher)
        by_name = {
            "ArchiveService": Archives(database, testfiles, limits),
            "LanguageService": submissions,
            "ProblemService": Problems(database, blobs),
            "SubmissionService": submissions,
            "TestService": Tests(database),
        }
        services = {service: by_name[service.name] for service in public_services()}
        async with serving(setting("LISTEN", "127.0.0.1:8081"), services, functools.partial(authenticate, database)):
            announce_ready()
            await asyncio.Future()
