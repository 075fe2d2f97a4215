"""Signing in and out, one's own account, and the accounts that one looks after."""

import contextlib
import re
import secrets

from starlette.responses import RedirectResponse, Response

from dicast.errors import Invalid, Unauthenticated
from dicast.limits import MAX_RESETS
from dicast.v1.token_pb2 import Token
from dicast.v1.user_pb2 import ROLE_SERVICE, ROLE_STUDENT, Role, User
from dicast_gateway.callers import cookie_name
from dicast_gateway.pages.merging import Value
from dicast_gateway.pages.rosters import show_credentials
from dicast_gateway.pages.visit import NOTHING_WAS_CHANGED, PAGE_HEADERS, Pages, Visit
from dicast_rules.wording.words import counted

pages = Pages()
DEVICE_COOKIE_SECONDS = 400 * 24 * 3600
"""Browsers keep no cookie longer."""


@pages.get("/sign-in")
async def sign_in_page(visit: Visit) -> Response:
    return visit.part("sign_in.html", me=None, notice="")


@pages.post("/sign-in")
async def sign_in(visit: Visit) -> Response:
    device = device_of(visit)
    try:
        token = await visit.api.sign_in(visit.form.text("name"), visit.form.text("password"), device=device)
    except Unauthenticated as refusal:
        raise Invalid(str(refusal), "password") from None
    target = visit.form.text("next")
    is_ours = re.fullmatch(r"/[\w%][^\\\s]*", target)  # a path of ours, never //elsewhere
    return with_session(visit, visit.done(location=target if is_ours else "/library"), token, device)


@pages.get("/sign-in/{code}")
async def sign_in_by_link(visit: Visit) -> Response:
    device = device_of(visit)
    try:
        token = await visit.api.sign_in(code=visit.request.path_params["code"], device=device)
    except Unauthenticated as refusal:
        return visit.part("sign_in.html", me=None, notice=str(refusal))
    return with_session(visit, RedirectResponse("/library", 303, PAGE_HEADERS), token, device)


def device_cookie_name(visit: Visit) -> str:
    return f"{cookie_name(visit.request)}-device"


def device_of(visit: Visit) -> str:
    """Returns the secret by which the catalog knows this browser. It signs nobody in."""
    kept = visit.request.cookies.get(device_cookie_name(visit), "")
    return kept if re.fullmatch("[0-9a-f]{32}", kept) else secrets.token_hex(16)


def with_session(visit: Visit, response: Response, token: Token, device: str) -> Response:
    """The session's cookie ends with the browser, since school computers are shared."""
    secure = visit.request.url.scheme == "https"
    response.set_cookie(cookie_name(visit.request), token.secret, httponly=True, secure=secure, samesite="lax")
    response.set_cookie(
        device_cookie_name(visit), device, DEVICE_COOKIE_SECONDS, path="/sign-in", httponly=True, secure=secure
    )
    return response


@pages.post("/sign-out")
async def sign_out(visit: Visit) -> Response:
    with contextlib.suppress(Unauthenticated):
        tokens = await visit.api.list_tokens()
        session = next(token for token in tokens if token.current)
        await visit.api.revoke_token(session.id)
    response = visit.done(location="/sign-in")
    response.delete_cookie(cookie_name(visit.request))
    return response


@pages.get("/account")
async def account(visit: Visit) -> Response:
    return await visit.page("account.html", tokens=visit.api.list_tokens())


@pages.post("/account/password")
async def change_password(visit: Visit) -> Response:
    if visit.form.text("new_password") != visit.form.text("again"):
        raise Invalid("The two new passwords differ. Type them again.", "again")
    await visit.api.change_password(visit.form.text("old_password"), visit.form.text("new_password"))
    return visit.done("Changed your password, and signed you out everywhere else.")


@pages.post("/account/tokens")
async def create_token(visit: Visit) -> Response:
    token = await visit.api.create_token(visit.form.text("label"))
    return visit.done(html=visit.html("parts/token.html", secret=token.secret))


@pages.post("/account/tokens/{token}/revoke")
async def revoke_token(visit: Visit) -> Response:
    await visit.api.revoke_token(visit.id_of("token", bits=63))
    return visit.done("Revoked the token.")


@pages.get("/users")
async def users(visit: Visit) -> Response:
    found = visit.api.list_users(visit.query("q"), **visit.paging)
    return await visit.page("users.html", users=found, editable_values=editable_values)


@pages.post("/users")
async def add_user(visit: Visit) -> Response:
    form = visit.form
    made = await visit.api.create_user(
        form.text("name"), Role.ValueType(form.required("role")), display_name=form.text("display_name")
    )
    if made.password:
        return await show_credentials(visit, [made])
    return visit.done(html=visit.html("parts/token.html", secret=made.token))


@pages.post("/users/edit")
async def edit_user(visit: Visit) -> Response:
    user = await visit.api.get_user(visit.form.text("user"))
    form = await visit.merged(editable_values(user))
    if not any(map(form.is_changed, editable_values(user))):
        return visit.done(NOTHING_WAS_CHANGED)
    role = Role.ValueType(form.required("role"))
    if form.is_changed("disabled") and "disabled" in form:
        visit.confirm(f"Disable {user.name}? They are signed out, and their tokens end for good.")
    ends_password = form.is_changed("role") and user.new_role_ends_password and role != ROLE_SERVICE
    if ends_password:
        visit.confirm(f"Change the role of {user.name}? Their password and tokens end, and you reset the password.")
    await visit.api.update_user(
        user.name,
        display_name=form.text("display_name") if form.is_changed("display_name") else None,
        disabled="disabled" in form if form.is_changed("disabled") else None,
        role=role if form.is_changed("role") else None,
    )
    if ends_password:
        return visit.done(f"Saved {user.name}. The account has no password now: reset it.")
    return visit.done(f"Saved {user.name}.")


def editable_values(user: User) -> dict[str, Value]:
    return {"display_name": user.display_name, "role": user.role, "disabled": user.disabled}


@pages.post("/users/reset")
async def reset_password(visit: Visit) -> Response:
    reset = await visit.api.reset_password(visit.form.text("user"))
    return await show_credentials(visit, [reset])


@pages.post("/users/reset-many")
async def reset_passwords(visit: Visit) -> Response:
    names = visit.form.words("names")
    if visit.form.text("which") == "matching":
        students = await visit.api.list_users(visit.form.text("query"), role=ROLE_STUDENT, limit=MAX_RESETS + 1)
        if len(students) > MAX_RESETS:
            raise Invalid(f"More than {MAX_RESETS:,} students match. Search for fewer.", "names")
        names = [each.name for each in students if not each.disabled]
        if not names:
            raise Invalid(
                "Every student who matches is disabled. Tick those whose passwords you want to reset.", "names"
            )
        visit.confirm(f"Give {counted(len(names), 'student')} a new password? Their present ones stop working.")
    reset = await visit.api.reset_passwords(names)
    return await show_credentials(visit, reset.credentials)
