"""Changes to one group of a draft."""

from collections.abc import Sequence

from google.protobuf.field_mask_pb2 import FieldMask

from dicast.errors import AlreadyExists, Invalid, NotFound, quoted
from dicast.v1.program_pb2 import Group
from dicast.v1.version_pb2 import Version
from dicast_rules.versions.checks import check_groups

GROUP_FIELDS = tuple(field.name for field in Group.DESCRIPTOR.fields)


def create(draft: Version, group: Group) -> None:
    check_new_name(draft, group.name)
    check_required_exist(draft, group)
    draft.groups.append(group)
    check_groups(draft.groups)


def update(draft: Version, name: str, values: Group, fields: Sequence[str]) -> None:
    group = draft.groups[position_of(draft, name)]
    if "name" in fields and values.name != name:
        check_new_name(draft, values.name)
        rename_references(draft, name, values.name)
    FieldMask(paths=fields).MergeMessage(values, group, replace_repeated_field=True)
    check_required_exist(draft, group)
    check_groups(draft.groups)


def move(draft: Version, name: str, offset: int) -> None:
    position = position_of(draft, name)
    target = position + offset
    if not 0 <= target < len(draft.groups):
        places = f"the groups are 1 to {len(draft.groups)}"
        raise Invalid(f"{quoted(name)} cannot become number {target + 1}: {places}.", "offset")
    group = draft.groups.pop(position)
    draft.groups.insert(target, group)
    check_groups(draft.groups)


def delete(draft: Version, name: str) -> None:
    position = position_of(draft, name)
    for group in draft.groups:
        if name in group.requires:
            raise Invalid(f"{quoted(group.name)} requires {quoted(name)}. Change what it requires first.")
    del draft.groups[position]
    rename_references(draft, name, "")


def position_of(draft: Version, name: str) -> int:
    names = [group.name for group in draft.groups]
    if name not in names:
        raise NotFound(f"There is no group {quoted(name)}.", "name")
    return names.index(name)


def check_new_name(draft: Version, name: str) -> None:
    if not name.strip():
        raise Invalid("A group needs a name.", "name")
    if any(group.name == name for group in draft.groups):
        raise AlreadyExists(f"There is already a group {quoted(name)}. Choose another name, or edit that one.", "name")


def check_required_exist(draft: Version, group: Group) -> None:
    names = {each.name for each in draft.groups}
    if missing := [name for name in group.requires if name not in names]:
        raise NotFound(f"There is no group {quoted(missing[0])} to require.", "requires")


def rename_references(draft: Version, old: str, new: str) -> None:
    for test in draft.tests:
        if test.group == old:
            test.group = new
    for group in draft.groups:
        group.requires[:] = [new if name == old else name for name in group.requires]
