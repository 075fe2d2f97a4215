"""Which addresses the catalog may send a request to, when a user has named them."""

import ipaddress
import re
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

from yarl import URL

from dicast.errors import Invalid, quoted
from dicast.settings import setting

Networks = Sequence[IPv4Network | IPv6Network]
LONGEST_URL = 2000
SPACE_OR_CONTROL = re.compile(r"[\s\\\x00-\x1f\x7f-\x9f]")
HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}\.?")
"""Its last part starts with a letter. That leaves out 127.1, 0x7f000001 and an address's other old spellings."""
GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")
# What `is_global` is true of, in at least some versions of Python, though it is no host on the internet.
NOT_PUBLIC = (
    IPv4Network("168.63.129.16/32"),  # Azure's services for its own machines
    IPv4Network("192.0.0.0/24"),  # protocol assignments
    IPv4Network("192.88.99.0/24"),  # 6to4 relays
    IPv4Network("224.0.0.0/4"),  # multicast
    IPv6Network("2001::/23"),  # protocol assignments, such as Teredo
    IPv6Network("2002::/16"),  # 6to4
    IPv6Network("3fff::/20"),  # documentation
)
NOT_ALLOWED = "The address is not a public one. The administrator can allow it with DICAST_WEBHOOK_NETWORKS."


def allowed_networks() -> Networks:
    """Returns the networks that the operator allows besides the public internet."""
    names = setting("WEBHOOK_NETWORKS", "").replace(",", " ").split()
    try:
        return [ipaddress.ip_network(name) for name in names]
    except ValueError as error:
        raise Invalid(f"DICAST_WEBHOOK_NETWORKS must be a list like 10.1.0.0/16,127.0.0.1, but {error}.") from None


def is_allowed(address: str, allowed: Networks) -> bool:
    """Says whether a socket may connect to this numeric address."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return False
    if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
        parsed = parsed.ipv4_mapped
    return is_public(parsed) or any(parsed in network for network in allowed)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in GLOBAL_UNICAST:
        return False
    return address.is_global and not any(address in network for network in NOT_PUBLIC)


def check_url(text: str, allowed: Networks, field: str) -> None:
    """Refuses a URL that nothing could be sent to. A name's address is checked only at each connection."""
    if len(text) > LONGEST_URL:
        raise Invalid(f"The URL has {len(text):,} characters, and the limit is {LONGEST_URL:,}.", field)
    host = host_of(text)
    if not host:
        raise Invalid(f"{quoted(text)} is not a URL like https://example.org/hook.", field)
    if HOST_NAME.fullmatch(host):
        return
    try:
        ipaddress.ip_address(host)
    except ValueError:
        raise Invalid(f"{quoted(host)} is neither a host's name nor an address in its usual form.", field) from None
    if not is_allowed(host, allowed):
        raise Invalid(NOT_ALLOWED, field)


def host_of(text: str) -> str:
    """Returns the host of an http or https URL, in ASCII, or nothing if the text is not such a URL."""
    try:
        url = URL(text)
        if url.scheme in ("http", "https") and url.port and not SPACE_OR_CONTROL.search(text):
            return url.raw_host or ""
    except ValueError:
        pass
    return ""
