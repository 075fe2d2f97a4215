import asyncio
import os
import re
import subprocess

import nats
import pytest

from dicast_cli.stack import installing
from dicast_server import queue
from tests.deploy import files
from tests.deploy.files import DEPLOY, SERVICES
from tests.deploy.machine import ADDRESS
from tests.running import eventually


def test_secrets_are_new_private_and_never_replaced(secrets, tmp_path):
    assert (tmp_path / "secrets").stat().st_mode & 0o777 == 0o600
    assert len(set(secrets.values())) == len(secrets)
    assert subprocess.run([DEPLOY / "make-secrets", tmp_path / "secrets"], capture_output=True).returncode == 1
    assert files.pairs((tmp_path / "secrets").read_text()) == secrets


def test_compose_demands_every_secret(secrets):
    uses = re.findall(r"\$\{(\w+)(:\?)?", (DEPLOY / "compose.yaml").read_text())
    assert {name for name, required in uses if required} == secrets.keys()
    assert not {name for name, required in uses if not required} & secrets.keys()


def test_compose_lets_each_service_reach_what_it_names_and_a_judge_no_more(secrets):
    compose = files.compose_file(secrets)
    entries = compose["services"]

    def neighbours(name):
        return {other for other, each in entries.items() if set(each["networks"]) & set(entries[name]["networks"])}

    for name, entry in entries.items():
        named = {host for host, _ in ADDRESS.findall(f"{entry['environment']} {entry.get('command')}")}
        assert named - {"0.0.0.0", "127.0.0.1"} <= neighbours(name)
    assert neighbours("judge") == {"judge", "nats", "testfiles"}
    assert all(compose["networks"][each]["internal"] for each in entries["judge"]["networks"])
    published = [port for entry in entries.values() for port in entry.get("ports", ())]
    assert published == ["127.0.0.1:8080:8080", "127.0.0.1:8081:8081"]


@pytest.mark.parametrize("name", SERVICES)
def test_no_service_is_root_or_has_a_capability(secrets, name):
    assert "\nUSER 10001:10001\n" in (DEPLOY / "Dockerfile").read_text()
    entry = files.compose_file(secrets)["services"][name]
    assert (entry["cap_drop"], entry["read_only"]) == (["ALL"], True)
    assert "no-new-privileges:true" in entry["security_opt"]
    assert not entry.keys() & {"privileged", "cap_add", "user"}
    context = files.containers()[name]["securityContext"]
    assert (context["capabilities"], context["allowPrivilegeEscalation"]) == ({"drop": ["ALL"]}, False)
    assert (context["runAsNonRoot"], context["readOnlyRootFilesystem"], context.get("privileged")) == (True, True, None)
    assert (files.unit(name)["DynamicUser"], files.unit(name)["CapabilityBoundingSet"]) == ("yes", "")


@pytest.mark.parametrize("missing", ["NATS_CATALOG_PASSWORD", "NATS_JUDGE_PASSWORD"])
def test_nats_refuses_a_missing_password(secrets, missing):
    del secrets[missing]
    command = [installing.nats_program(), "--config", DEPLOY / "nats.conf", "-t"]
    done = subprocess.run(command, env=secrets | {"PATH": os.defpath}, capture_output=True, text=True)
    assert (done.returncode, missing in done.stderr) == (1, True)


def test_nats_holds_a_judge_to_its_permissions(machine, secrets):
    lists = re.findall(r"(publish|subscribe): \[(.*?)\]", (DEPLOY / "nats.conf").read_text(), re.DOTALL)
    assert {action: re.findall(r'"(.*?)"', text) for action, text in lists} == queue.JUDGE_PERMISSIONS
    forbidden = {
        "publish": [queue.job_subject("practice", "c"), queue.WAKE_SUBJECT, "$JS.API.STREAM.LIST"],
        "subscribe": [">", queue.JOBS_SUBJECTS, queue.RESULTS_SUBJECT, f"_INBOX_{queue.CATALOG}.>"],
    }
    machine.start_nats()
    errors, address = [], machine.address("", "nats:4222")

    async def note(error):
        errors.append(str(error))

    async def try_each():
        connection = await nats.connect(f"nats://judge:{secrets['NATS_JUDGE_PASSWORD']}@{address}", error_cb=note)
        for subjects in (queue.JUDGE_PERMISSIONS, forbidden):
            for subject in subjects["publish"]:
                await connection.publish(re.sub("[*>]", "x", subject))
            for subject in subjects["subscribe"]:
                await connection.subscribe(subject)
        await asyncio.to_thread(eventually, lambda: any("_inbox_catalog" in each.lower() for each in errors), 10)
        await connection.close()

    asyncio.run(try_each())
    refused = [each.split('"')[1].lower() for each in errors]
    assert refused == [each.lower() for each in forbidden["publish"] + forbidden["subscribe"]]
    for credentials in ("", "catalog:@", f"catalog:{secrets['NATS_JUDGE_PASSWORD']}@"):
        with pytest.raises(nats.errors.Error, match="Authorization Violation"):
            asyncio.run(nats.connect(f"nats://{credentials}{address}", allow_reconnect=False, error_cb=note))
