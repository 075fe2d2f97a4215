import re
import subprocess
from pathlib import Path

import httpx
import pytest

from dicast import Client
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from tests.deploy import files
from tests.running import RIGHT, eventually, published

# What an operator adds to the secrets, for servers of their own. Here those are the servers of compose.yaml.
DATABASE_URL = "postgresql://dicast:{POSTGRES_PASSWORD}@postgres:5432/dicast"
CATALOG_URL = "nats://catalog:{NATS_CATALOG_PASSWORD}@nats:4222"
JUDGE_URL = "nats://judge:{NATS_JUDGE_PASSWORD}@nats:4222"


@pytest.fixture
def servers(machine):
    machine.start_nats()
    machine.start_s3()
    machine.set_up_s3()
    machine.start_postgres()


def filled(secrets, more):
    return secrets | {name: value.format(**secrets) for name, value in more.items()}


def get(address, path):
    return httpx.get(f"http://{address}{path}", trust_env=False)


def judge_one(machine, processes, gateway, catalog, monkeypatch):
    status = Path(f"/proc/{processes['judge'].pid}/status").read_text()
    assert re.findall(r"(?:CapPrm|CapBnd|NoNewPrivs):\t0*(\d+)", status) == ["0", "0", "1"]
    token = machine.secrets["DICAST_ADMIN_TOKEN"]
    monkeypatch.setenv("DICAST_GRPC", catalog)
    with Client(token=token) as client:
        published(client, "sum", [("1 2\n", "3\n")])
        assert client.wait(client.submit("sum", RIGHT).id).judging.verdict == VERDICT_ACCEPTED
    headers = {"Authorization": f"Bearer {token}"}
    eventually(lambda: httpx.get(f"http://{gateway}/v1/problems/sum", headers=headers, trust_env=False).is_success)


def test_compose_judges_a_submission(machine, servers, secrets, monkeypatch):
    entries = files.compose_file(secrets)["services"]
    machine.set_up_s3()  # as at every later start
    processes = machine.start_services(files.from_compose(secrets))
    (web, gateway), (grpc, catalog) = (entries[name]["ports"][0].rsplit(":", 1) for name in ("gateway", "catalog"))
    assert (web, grpc) == ("127.0.0.1:8080", entries["gateway"]["environment"]["DICAST_PUBLIC_GRPC"])
    addresses = machine.address("", f"gateway:{gateway} catalog:{catalog}").split()
    judge_one(machine, processes, *addresses, monkeypatch)

    def is_healthy(name):
        _, *command = (machine.address(name, each) for each in entries[name]["healthcheck"]["test"])
        return subprocess.run(command, capture_output=True).returncode == 0

    assert all(map(is_healthy, files.SERVICES))
    processes["judge"].terminate()
    assert (processes["judge"].wait(10), is_healthy("judge")) == (0, False)


def test_kubernetes_judges_a_submission(machine, servers, secrets, monkeypatch):
    urls = {"DICAST_DATABASE_URL": DATABASE_URL, "NATS_CATALOG_URL": CATALOG_URL, "NATS_JUDGE_URL": JUDGE_URL}
    processes = machine.start_services(files.from_kubernetes(filled(secrets, urls)))
    ports = {name: each["spec"]["ports"][0]["port"] for name, each in files.manifests("Service").items()}
    gateway, catalog = (machine.address("", f"{name}:{ports[name]}") for name in ("gateway", "catalog"))
    judge_one(machine, processes, gateway, catalog, monkeypatch)

    for name, container in files.containers().items():
        named = {each["name"]: each["containerPort"] for each in container["ports"]}
        for probe in (container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness")):
            assert get(machine.address("", f"{name}:{named[probe['port']]}"), probe["path"]).text == "ok\n"

    query = files.manifests("ScaledObject")["judge"]["spec"]["triggers"][0]["metadata"]["query"]
    label, metric = re.match(r"sum\(max by \((\w+)\) \((\w+)", query).groups()
    port = files.manifests("Deployment")["catalog"]["spec"]["template"]["metadata"]["annotations"]["prometheus.io/port"]
    eventually(lambda: f"\n{metric}{{{label}=" in get(machine.address("", f"catalog:{port}"), "/metrics").text)


def test_systemd_judges_a_submission(machine, servers, secrets, monkeypatch):
    answers = {
        "DICAST_DATABASE_URL": DATABASE_URL,
        "catalog DICAST_NATS_URL": CATALOG_URL,
        "judge DICAST_NATS_URL": JUDGE_URL,
        "DICAST_S3_URL": "http://s3:3900",
        "DICAST_S3_REGION": "garage",
    }
    machine.one_host = True
    processes = machine.start_services(files.from_systemd(filled(secrets, answers)))
    gateway = machine.address("", "127.0.0.1:8080")
    judge_one(machine, processes, gateway, get(gateway, "/grpc-address").json()["address"], monkeypatch)


@pytest.mark.parametrize("name", ["gateway", "catalog", "testfiles"])
def test_packages_wait_on_a_disk_and_not_in_memory(name, secrets):
    entry = files.compose_file(secrets)["services"][name]
    assert entry["volumes"] == [f"uploads:{entry['environment']['TMPDIR']}"]
    pod = files.manifests("Deployment")[name]["spec"]["template"]["spec"]
    assert pod["volumes"] == [{"name": "tmp", "emptyDir": {}}]
    assert pod["containers"][0]["volumeMounts"] == [{"name": "tmp", "mountPath": "/tmp"}]
    assert files.pairs(files.unit(name)["Environment"])["TMPDIR"] == "/var/tmp"
