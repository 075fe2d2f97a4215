from collections.abc import Iterable, Mapping

from dicast.client.calling import Calling, Listing, given, new_request_id, upload
from dicast.localfiles import FileLike
from dicast.v1 import token_pb2 as tokens
from dicast.v1 import user_pb2 as users
from dicast.v1.token_pb2 import Token
from dicast.v1.token_pb2_grpc import TokenServiceStub
from dicast.v1.user_pb2 import Credentials, ImportRosterResponse, Role, User
from dicast.v1.user_pb2_grpc import UserServiceStub


class AccountCalls(Calling):
    async def create_user(self, name: str, role: Role.ValueType, *, display_name: str = "") -> Credentials:
        user = User(name=name, role=role, display_name=display_name)
        request = users.CreateUserRequest(user=user, request_id=new_request_id())
        return await self._repeatable(self._stub(UserServiceStub).CreateUser, request)

    async def import_roster(
        self,
        roster: FileLike,
        *,
        columns: Mapping[str, str] | None = None,
        sheet: str = "",
        with_workbook: bool = False,
    ) -> ImportRosterResponse:
        """`columns` gives the headings that dicast does not know, as in {"username": "Tunnus"}."""
        request = users.ImportRosterRequest(
            columns=users.RosterColumns(**(columns or {})), sheet=sheet, with_workbook=with_workbook
        )
        return await upload(self._stub(UserServiceStub).ImportRoster, request, roster=roster)

    async def inspect_roster(self, roster: FileLike, *, sheet: str = "") -> users.RosterLayout:
        request = users.InspectRosterRequest(sheet=sheet)
        return await upload(self._stub(UserServiceStub).InspectRoster, request, roster=roster)

    async def get_user(self, name: str = "me", *, with_browser_key: bool = False) -> User:
        request = users.GetUserRequest(name=name, with_browser_key=with_browser_key)
        return await self._repeatable(self._stub(UserServiceStub).GetUser, request)

    async def list_users(
        self,
        query: str = "",
        *,
        role: Role.ValueType = users.ROLE_UNSPECIFIED,
        limit: int | None = None,
        after: str = "",
    ) -> Listing[User]:
        request = users.ListUsersRequest(query=query, role=role)
        return await self._pages(self._stub(UserServiceStub).ListUsers, request, "users", limit, after)

    async def update_user(
        self,
        name: str,
        *,
        display_name: str | None = None,
        role: Role.ValueType | None = None,
        disabled: bool | None = None,
    ) -> User:
        values, mask = given(display_name=display_name, role=role, disabled=disabled)
        request = users.UpdateUserRequest(name=name, user=User(**values), update_mask=mask)
        return await self._stub(UserServiceStub).UpdateUser(request)

    async def change_password(self, old_password: str, new_password: str) -> User:
        request = users.ChangePasswordRequest(old_password=old_password, new_password=new_password)
        return await self._stub(UserServiceStub).ChangePassword(request)

    async def reset_password(self, name: str) -> Credentials:
        return await self._stub(UserServiceStub).ResetPassword(users.ResetPasswordRequest(name=name))

    async def reset_passwords(
        self, names: Iterable[str], *, with_workbook: bool = False
    ) -> users.ResetPasswordsResponse:
        request = users.ResetPasswordsRequest(names=names, with_workbook=with_workbook)
        return await self._stub(UserServiceStub).ResetPasswords(request)

    async def sign_in(self, name: str = "", password: str = "", *, code: str = "", device: str = "") -> Token:
        """Give its `secret` to a new client."""
        request = tokens.SignInRequest(name=name, password=password, code=code, device=device)
        return await self._stub(TokenServiceStub).SignIn(request)

    async def create_sign_in_code(self, user: str = "me") -> Token:
        request = tokens.CreateSignInCodeRequest(name=user)
        return await self._stub(TokenServiceStub).CreateSignInCode(request)

    async def create_token(self, label: str = "", *, user: str = "me") -> Token:
        request = tokens.CreateTokenRequest(name=user, label=label, request_id=new_request_id())
        return await self._repeatable(self._stub(TokenServiceStub).CreateToken, request)

    async def list_tokens(self, *, user: str = "me") -> list[Token]:
        response = await self._repeatable(self._stub(TokenServiceStub).ListTokens, tokens.ListTokensRequest(name=user))
        return list(response.tokens)

    async def revoke_token(self, token: int, *, user: str = "me") -> None:
        await self._stub(TokenServiceStub).RevokeToken(tokens.RevokeTokenRequest(name=user, token=token))
