"""Turns a PostgreSQL URL, as libpq reads it, into asyncpg's arguments. No message quotes any part of a password."""

import getpass
import os
import re
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

from dicast import tls
from dicast.errors import Invalid

CONNECT_SECONDS = 5
MAX_CONNECT_SECONDS = 60
ENCRYPTING_MODES = ("require", "verify-ca", "verify-full")
FILE_PARAMETERS = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
FROM_ENVIRONMENT = {
    "sslmode": "PGSSLMODE",
    "sslrootcert": "PGSSLROOTCERT",
    "sslcert": "PGSSLCERT",
    "sslkey": "PGSSLKEY",
    "sslcrl": "PGSSLCRL",
}
# libpq's parameters that asyncpg lacks, each with the values that ask for what asyncpg does anyway.
LACKING_PARAMETERS: dict[str, tuple[str, ...]] = {
    "channel_binding": ("disable", "prefer"),
    "client_encoding": ("utf8", "utf-8", "unicode", "auto"),
    "gssdelegation": ("0",),
    "gssencmode": ("disable", "prefer"),
    "hostaddr": (),
    "keepalives": ("0",),
    "keepalives_count": (),
    "keepalives_idle": (),
    "keepalives_interval": (),
    "load_balance_hosts": ("disable",),
    "replication": ("0", "false", "off", "no"),
    "require_auth": (),
    "requirepeer": (),
    "requiressl": ("0",),
    "sslcertmode": ("allow",),
    "sslcompression": ("0",),
    "sslcrldir": (),
    "sslsni": ("1",),
}
REPLACEMENTS = {
    "channel_binding": "Replace it with sslmode=verify-full, which also keeps out a false server.",
    "hostaddr": "Give the address as the URL's host.",
    "requiressl": "Replace it with sslmode=verify-full.",
}
MALFORMED = (
    "DICAST_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE&NAME=VALUE, "
    "with any of @ / ? # % [ ] in its password percent-encoded."
)


def check_encrypted(url: str) -> None:
    parts, parameters = split_url(url)
    if parameters.get("sslmode") not in ENCRYPTING_MODES:
        hosts_in_url = parts.netloc.rpartition("@")[2]
        hosts = unquote(hosts_in_url or parameters.get("host") or os.environ.get("PGHOST", ""))
        over_tcp = [tls.host_of(each) for each in hosts.split(",") if each and not each.startswith("/")]
        tls.check_plaintext(over_tcp, "DATABASE_URL", "Add ?sslmode=verify-full to it")


def connect_arguments(url: str) -> dict[str, Any]:
    """Returns asyncpg's arguments. Parameters that are not libpq's go to the server, which refuses unknown ones."""
    parts, parameters = split_url(url)
    remove_lacking(parameters)
    timeout = connect_seconds(parameters.pop("connect_timeout", str(CONNECT_SECONDS)))
    fallback_name = parameters.pop("fallback_application_name", "dicast")
    parameters.setdefault("application_name", fallback_name)
    context = prepare_tls(parameters)
    dsn = f"{parts.scheme}://{parts.netloc}{parts.path}?{urlencode(parameters)}"
    return {"dsn": dsn, "timeout": timeout, "ssl": context}


def role_of(url: str) -> str:
    parts, parameters = split_url(url)
    return unquote(parts.username or "") or parameters.get("user") or os.environ.get("PGUSER") or getpass.getuser()


def split_url(url: str) -> tuple[SplitResult, dict[str, str]]:
    """Returns the URL's parts and parameters, with those that the environment or another parameter implies."""
    try:
        parts = urlsplit(url)
        parameters = dict(parse_qsl(parts.query, strict_parsing=True))
    except ValueError:  # whose text can be a piece of the password
        raise Invalid(MALFORMED) from None
    if parts.scheme not in ("postgresql", "postgres") or has_spilled_password(parts):
        raise Invalid(MALFORMED)
    if parameters.get("ssl") == "true":  # JDBC's spelling, which libpq takes too
        del parameters["ssl"]
        parameters.setdefault("sslmode", "require")
    for name, variable in FROM_ENVIRONMENT.items():
        if os.environ.get(variable):
            parameters.setdefault(name, os.environ[variable])
    if parameters.get("sslrootcert") == "system":
        parameters.setdefault("sslmode", "verify-full")
    return parts, parameters


def has_spilled_password(parts: SplitResult) -> bool:
    """A sign that is not escaped ends the password early, and leaves its @ where none belongs."""
    query = re.sub("(^|&)(user|password|application_name)=[^&/]*", "", parts.query)
    return parts.netloc.count("@") > 1 or "@" in parts.path or "@" in query or bool(parts.fragment)


def remove_lacking(parameters: dict[str, str]) -> None:
    for name, harmless in LACKING_PARAMETERS.items():
        value = parameters.pop(name, None)
        if value is not None and value.lower() not in harmless:
            way_out = REPLACEMENTS.get(name, "Remove it.")
            raise Invalid(f"DICAST_DATABASE_URL sets {name}, which dicast's driver (asyncpg) cannot do. {way_out}")


def connect_seconds(value: str) -> int:
    try:
        seconds = int(value)
    except ValueError:
        raise Invalid("In DICAST_DATABASE_URL, connect_timeout must be a whole number of seconds.") from None
    if seconds <= 0:  # to libpq, this means for ever
        return MAX_CONNECT_SECONDS
    return min(seconds, MAX_CONNECT_SECONDS)


def prepare_tls(parameters: dict[str, str]) -> ssl.SSLContext | None:
    """Returns a context if the system's authorities are to be trusted. Otherwise asyncpg goes by the parameters."""
    mode = parameters.get("sslmode")
    if mode not in ENCRYPTING_MODES and parameters.get("sslrootcert") != "system":
        return None
    if "sslrootcert" not in parameters:
        libpq_default = os.path.expanduser("~/.postgresql/root.crt")
        if own := tls.authorities():
            parameters["sslrootcert"] = own
        elif mode != "require" and not os.path.exists(libpq_default):
            parameters["sslrootcert"] = "system"
    uses_system = parameters.get("sslrootcert") == "system"
    if uses_system:
        del parameters["sslrootcert"]
    check_files(parameters)
    if not uses_system:
        return None
    if mode != "verify-full":
        raise Invalid(
            "The system's authorities sign for anyone, so they prove nothing unless the host's name is checked. "
            "In DICAST_DATABASE_URL use sslmode=verify-full, or give your own authority's file as sslrootcert."
        )
    return system_context(parameters)


def check_files(parameters: dict[str, str]) -> None:
    for name in FILE_PARAMETERS:
        if name in parameters:
            try:
                Path(parameters[name]).read_bytes()
            except OSError as error:
                raise Invalid(
                    f"The file that DICAST_DATABASE_URL gives as {name} cannot be read ({error.strerror}). "
                    "Correct its path, or let the service's user read it."
                ) from None


def system_context(parameters: dict[str, str]) -> ssl.SSLContext:
    """asyncpg ignores the URL's TLS parameters when it is given a context, so they are applied here."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["postgresql"])
    try:
        if "sslcert" in parameters:
            password = parameters.get("sslpassword", "")
            context.load_cert_chain(parameters["sslcert"], parameters.get("sslkey"), lambda: password)
        if "sslcrl" in parameters:
            context.load_verify_locations(parameters["sslcrl"])
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    except ssl.SSLError as error:
        raise Invalid(f"Check sslcert, sslkey, sslpassword and sslcrl in DICAST_DATABASE_URL ({error}).") from None
    context.minimum_version = tls_version(parameters, "ssl_min_protocol_version") or context.minimum_version
    context.maximum_version = tls_version(parameters, "ssl_max_protocol_version") or context.maximum_version
    return context


def tls_version(parameters: dict[str, str], name: str) -> ssl.TLSVersion | None:
    versions = {None: None, "TLSv1.2": ssl.TLSVersion.TLSv1_2, "TLSv1.3": ssl.TLSVersion.TLSv1_3}
    if parameters.get(name) not in versions:
        raise Invalid(f"In DICAST_DATABASE_URL, {name} must be TLSv1.2 or TLSv1.3.")
    return versions[parameters.get(name)]
