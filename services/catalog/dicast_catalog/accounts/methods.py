"""UserService."""

from collections.abc import AsyncIterator

from dicast import uploads
from dicast.errors import AlreadyExists, Conflict, Invalid, NotReady, quoted
from dicast.v1 import user_pb2 as api
from dicast.v1.user_pb2 import ROLE_SERVICE, Credentials, User
from dicast_catalog.accounts import enrolling, passwords, resetting, rules, store, token_store
from dicast_catalog.accounts.revocation import Revocations
from dicast_catalog.accounts.rules import Account, Caller
from dicast_catalog.accounts.signing_in import SignIns
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.requests import Page, checked_request_id, fields_to_update
from dicast_rules.spreadsheets import password_file
from dicast_rules.xlsx import XlsxWriter


class Users:
    def __init__(self, database: Database, sign_ins: SignIns, revocations: Revocations) -> None:
        self._database = database
        self._sign_ins = sign_ins
        self._revocations = revocations

    async def CreateUser(self, request: api.CreateUserRequest, caller: Caller) -> Credentials:
        rules.check_keeps_accounts(caller)
        user = rules.checked_user(request.user)
        request_id = checked_request_id(request.request_id)
        rules.check_keeps_accounts(caller, user.role)
        password = ""
        password_hash = None
        if user.role != ROLE_SERVICE:
            password, password_hash = await passwords.made_up()
        async with self._database.transaction() as sql:
            created = await store.insert(sql, caller, [(user, password_hash)], request_id)
            account = created.get(user.name)
            if not account:
                account = await store.just_made_by(sql, caller, user, request_id)
                if not account:
                    raise AlreadyExists(f"An account {quoted(user.name)} exists already: choose another name.", "name")
                await resetting.start_afresh(sql, [account], [password_hash])
            token = await token_store.create(sql, account.id, "First token")
        return Credentials(user=account.user, password=password, token=token.secret)

    async def ImportRoster(
        self, stream: AsyncIterator[api.ImportRosterRequest], caller: Caller
    ) -> api.ImportRosterResponse:
        rules.check_keeps_accounts(caller)
        request = await uploads.first(stream)
        response = api.ImportRosterResponse()
        async with enrolling.new_students(self._database, caller, request, stream) as new:
            async with self._database.transaction() as sql:
                await new.create(sql, response)
            await enrolling.attach_workbook(request, response)
        return response

    async def InspectRoster(self, stream: AsyncIterator[api.InspectRosterRequest], caller: Caller) -> api.RosterLayout:
        rules.check_keeps_accounts(caller)
        return await enrolling.inspect(caller, stream)

    async def GetUser(self, request: api.GetUserRequest, caller: Caller) -> User:
        rules.check_is_an_account(caller)
        name = rules.resolved(caller, request.name)
        if name == caller.name:
            return await store.own_user(self._database, caller, with_browser_key=request.with_browser_key)
        account = rules.looked_after(caller, await store.find(self._database, name), name)
        account.user.new_role_ends_password = rules.new_role_ends_password(caller, account)
        return account.user

    async def ListUsers(self, request: api.ListUsersRequest, caller: Caller) -> api.ListUsersResponse:
        rules.check_keeps_accounts(caller)
        page = Page(request)
        found = await store.looked_after_by(self._database, caller, request, page)
        users, token = page.cut(found, lambda user: user.name)
        return api.ListUsersResponse(users=users, next_page_token=token)

    async def UpdateUser(self, request: api.UpdateUserRequest, caller: Caller) -> User:
        async with self._database.transaction() as sql:
            account = await locked_account(sql, caller, request.name)
            before = account.user
            after = User.FromString(before.SerializeToString())
            for field in fields_to_update(request.update_mask, request.user, ("display_name", "disabled", "role")):
                setattr(after, field, getattr(request.user, field))
            after.display_name = rules.checked_user(after).display_name
            rules.check_change(caller, before, after)
            await store.update(sql, after)
            if after.disabled:
                await token_store.revoke_all(sql, [account.id])
            if after.role != before.role and rules.new_role_ends_password(caller, account):
                await resetting.start_afresh(sql, [account], [None])
                after.has_password = False
        await self._revocations.announce(account.id)
        return after

    async def ChangePassword(self, request: api.ChangePasswordRequest, caller: Caller) -> User:
        rules.check_is_an_account(caller)
        passwords.check_password(request.new_password, "new_password")
        account = await store.find(self._database, caller.name)
        assert account
        is_first_password = not account.password_hash and caller.role != ROLE_SERVICE
        if not is_first_password and not await self._sign_ins.confirms(account, request.old_password):
            raise Invalid(
                "The old password is wrong. If it is lost, a teacher or an admin can reset it.", "old_password"
            )
        password_hash = await passwords.hashed(request.new_password)
        async with self._database.transaction() as sql:
            if await store.find(sql, caller.name, lock=True) != account:
                raise Conflict("The account changed in the meantime. Try again.")
            await store.set_passwords(sql, [caller.id], [password_hash])
            await token_store.end_other_sign_ins(sql, caller)
        await self._revocations.announce(caller.id)
        account.user.has_password = True
        return account.user

    async def ResetPassword(self, request: api.ResetPasswordRequest, caller: Caller) -> Credentials:
        rules.check_keeps_accounts(caller)
        password, password_hash = await passwords.made_up()
        async with self._database.transaction() as sql:
            account = await locked_account(sql, caller, request.name)
            if account.user.role == ROLE_SERVICE:
                raise NotReady("A service has no password. Create a new token for it, and revoke the old one.")
            await resetting.start_afresh(sql, [account], [password_hash])
        await self._revocations.announce(account.id)
        return Credentials(user=account.user, password=password)

    async def ResetPasswords(self, request: api.ResetPasswordsRequest, caller: Caller) -> api.ResetPasswordsResponse:
        rules.check_keeps_accounts(caller)
        names = resetting.checked_names(caller, request.names)
        async with enrolling.turns_of_accounts.hold(caller.id):
            made_up = await passwords.made_up_for(names)
            # The streams of their tokens end at the next routine check, which spares a message for each account.
            async with self._database.transaction() as sql:
                credentials = await resetting.reset_all(sql, caller, made_up)
            response = api.ResetPasswordsResponse(credentials=credentials)
            if request.with_workbook:
                response.workbook.CopyFrom(await password_file(response.credentials, XlsxWriter()))
        return response


async def locked_account(sql: Sql, caller: Caller, name: str) -> Account:
    account = await store.find(sql, rules.resolved(caller, name), lock=True)
    return rules.looked_after(caller, account, name)
