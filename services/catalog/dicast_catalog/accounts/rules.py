"""What an account may be, and who may look after it."""

import hashlib
import re
import secrets
import unicodedata
from typing import NamedTuple

from dicast.errors import Forbidden, Invalid, NotFound, quoted
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_SERVICE, ROLE_STUDENT, ROLE_TEACHER, ROLE_UNSPECIFIED, Role, User
from dicast_rules.text_fields import checked_line

ME = "me"
FIRST_ADMIN = "admin"
EXTERNAL_ID = re.compile(r"[!-~]{1,128}")
MAX_TOKENS = 100


class Caller(NamedTuple):
    id: int
    name: str
    role: Role.ValueType
    token_id: int
    external: str = ""
    """The user of a service that the call is made for. The role is then a student's."""
    address: str = ""
    """The network address of a caller who has no token."""
    request_id: str = ""
    """The id under which the call makes its change once, if it has one."""
    request_step: int = 0
    """How many calls of the same method came before this one under that id."""

    @property
    def sender(self) -> str:
        """Whom rate limits and the queue's fairness count against."""
        return f"{self.id} {self.external}"

    @property
    def is_anonymous(self) -> bool:
        return not self.id

    @property
    def share_holder(self) -> int | str:
        """The account, or else the address, whose share of the catalog's time the call uses."""
        return self.id or self.address

    def as_parameters(self) -> dict[str, object]:
        """Returns the values by which shared SQL fragments know the caller."""
        return {"caller_id": self.id, "caller_role": self.role, "external_user": self.external}


def anonymous(address: str) -> Caller:
    """Returns the caller who signs in, or looks at a public scoreboard without a token."""
    return Caller(id=0, name="", role=ROLE_STUDENT, token_id=0, address=address)


class Account(NamedTuple):
    id: int
    creator_id: int | None
    password_hash: str | None
    user: User


def on_behalf_of(caller: Caller, external: str) -> Caller:
    if caller.role != ROLE_SERVICE:
        raise Forbidden("Only a service account can act for an external user. Leave out Dicast-External-User.")
    if not EXTERNAL_ID.fullmatch(external):
        raise Invalid("An external user's id is 1 to 128 printable ASCII characters, without spaces.")
    return caller._replace(role=ROLE_STUDENT, external=external)


def canonical(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def resolved(caller: Caller, name: str) -> str:
    """Returns the account's name as it is stored, where "me" stands for the caller."""
    name = canonical(name)
    return caller.name if name == ME else name


def fits_a_name(character: str) -> bool:
    """Marks count as letters, since many scripts write their vowels with them."""
    return character.isalnum() or character in "._-+@'" or unicodedata.category(character).startswith("M")


def checked_user(user: User) -> User:
    """Returns the user as it will be stored, or raises Invalid."""
    name = canonical(user.name)
    is_well_formed = name[:1].isalnum() and len(name) <= 64 and all(map(fits_a_name, name))
    if not is_well_formed or name == ME:
        rule = 'use up to 64 letters, digits and . _ - + @ \', starting with a letter or digit, and not "me"'
        raise Invalid(f"{quoted(user.name)} cannot be an account's name: {rule}.", "name")
    if user.role == ROLE_UNSPECIFIED or user.role not in Role.values():
        raise Invalid("An account's role is admin, teacher, student or service.", "role")
    display_name = checked_line(user.display_name.strip(), "display_name", 200)
    return User(name=name, role=user.role, display_name=display_name, disabled=user.disabled)


def check_keeps_accounts(caller: Caller, role: Role.ValueType = ROLE_STUDENT) -> None:
    if caller.role not in (ROLE_ADMIN, ROLE_TEACHER):
        raise Forbidden("Only teachers and admins look after accounts.")
    if caller.role == ROLE_TEACHER and role != ROLE_STUDENT:
        raise Forbidden("A teacher can only have students' accounts. Ask an admin for any other role.", "role")


def check_is_an_account(caller: Caller) -> None:
    if caller.external:
        raise Forbidden("An external user has no account here. Leave out Dicast-External-User.")


def looked_after(caller: Caller, account: Account | None, name: str) -> Account:
    """Returns the account, or raises unless the caller may manage it."""
    check_keeps_accounts(caller)
    if account:
        is_own_student = account.creator_id == caller.id and account.user.role == ROLE_STUDENT
        if caller.role == ROLE_ADMIN or is_own_student:
            return account
    raise NotFound(f"There is no account {quoted(name)} that you look after.", "name")


def check_change(caller: Caller, before: User, after: User) -> None:
    check_keeps_accounts(caller, after.role)
    if (after.disabled or after.role != before.role) and before.name in (caller.name, FIRST_ADMIN):
        message = f"Your own account and {FIRST_ADMIN} keep their role and stay enabled, so that nobody is locked out."
        raise Invalid(message, "disabled" if after.disabled else "role")
    if (before.role == ROLE_SERVICE) != (after.role == ROLE_SERVICE):
        raise Invalid("An account cannot become a service, or stop being one. Create another.", "role")


def new_role_ends_password(caller: Caller, account: Account) -> bool:
    """Whoever created a student was given their password and token, and must not rise with them."""
    return account.user.role == ROLE_STUDENT and account.creator_id != caller.id


def new_token() -> str:
    return f"dicast_{secrets.token_hex(24)}"


def token_hash(token: str) -> bytes:
    """Tokens are long and random, so a quick hash is as good as a slow one."""
    return hashlib.sha256(token.encode()).digest()
