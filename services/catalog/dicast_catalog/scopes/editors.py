"""The conditions that the caller edits the problem `p`. They take `Caller.as_parameters()`."""

from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_STUDENT

NAMED = "(p.owner_id = $caller_id OR EXISTS (SELECT FROM editors WHERE problem_id = p.id AND user_id = $caller_id))"
# A service's external users have its id and a student's role, so they can solve its problems and not edit them.
EDITABLE = f"($caller_role = {ROLE_ADMIN} OR ($caller_role <> {ROLE_STUDENT} AND {NAMED}))"
