"""What the files in deploy/ say to run, read as Compose, Kubernetes and systemd read them."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"
SERVICES = ("testfiles", "catalog", "gateway", "judge")


class Service(NamedTuple):
    command: list[str]
    environment: dict[str, str]
    writable: list[str]


def pairs(text):
    """Of the NAME=VALUE lines."""
    return dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))


def in_image(arguments, environment, writable):
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    entrypoint = json.loads(re.search(r"^ENTRYPOINT (.*)", dockerfile, re.MULTILINE)[1])
    defaults = dict(re.findall(r"^ENV (DICAST_\w+)=(.*)", dockerfile, re.MULTILINE))
    return Service([*entrypoint, *arguments], defaults | environment, writable)


def compose_file(variables):
    def value(match):
        name, operator, default = match.groups()
        return variables[name] if operator == "?" else variables.get(name, default)

    text = re.sub(r"\$\{(\w+):([?-])([^}]*)\}", value, (DEPLOY / "compose.yaml").read_text())
    return yaml.safe_load(text)


def from_compose(secrets):
    def service(entry):
        environment = {name: value or "" for name, value in entry["environment"].items()}
        volumes = [each.split(":")[1] for each in entry.get("volumes", ())]
        return in_image(entry["command"], environment, entry["tmpfs"] + volumes)

    entries = compose_file(secrets)["services"]
    return {name: service(entries[name]) for name in SERVICES}


def kustomization():
    return yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())


def manifests(kind):
    """By name."""
    texts = ((DEPLOY / "kubernetes" / file).read_text() for file in kustomization()["resources"])
    return {
        each["metadata"]["name"]: each for text in texts for each in yaml.safe_load_all(text) if each["kind"] == kind
    }


def containers():
    return {name: each["spec"]["template"]["spec"]["containers"][0] for name, each in manifests("Deployment").items()}


def from_kubernetes(secret):
    maps = {
        each["name"]: pairs((DEPLOY / "kubernetes" / each["envs"][0]).read_text())
        for each in kustomization()["configMapGenerator"]
    }

    def value(variable):
        match variable:
            case {"valueFrom": {"secretKeyRef": {"name": "dicast", "key": key}}}:
                return secret[key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                return "judge-6d5f8c7b9-x2x4z"
        return variable["value"]

    def service(container):
        shared = maps[container["envFrom"][0]["configMapRef"]["name"]]
        own = {each["name"]: value(each) for each in container["env"]}
        return in_image(container["args"], shared | own, [each["mountPath"] for each in container["volumeMounts"]])

    return {name: service(containers()[name]) for name in SERVICES}


def unit(name):
    file = "dicast-judge.service" if name == "judge" else "dicast@.service"
    text = (DEPLOY / "systemd" / file).read_text().replace("%i", name)
    return pairs(text) | {"Environment": "\n".join(re.findall(r"^Environment=(.*)", text, re.MULTILINE))}


def from_systemd(answers):
    """`answers` fill in the empty values, as NAME or SERVICE NAME."""

    def service(name):
        keys = unit(name)
        written = pairs((DEPLOY / "systemd" / keys["EnvironmentFile"].removeprefix("/etc/dicast/")).read_text())
        filled = {key: value or answers.get(key) or answers[f"{name} {key}"] for key, value in written.items()}
        cache = [f"/var/cache/{each}" for each in keys.get("CacheDirectory", "").split()]
        return Service(keys["ExecStart"].split(), pairs(keys["Environment"]) | filled, ["/tmp", "/var/tmp", *cache])

    return {name: service(name) for name in SERVICES}
