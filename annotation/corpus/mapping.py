"""The roles that a user gives to a file's columns."""

from collections.abc import Collection

from annotation.errors import InputError, listed


def by_column(chosen: Collection[tuple[str, str]], roles: Collection[str], option: str) -> dict[str, str]:
    """Column: role, from pairs of role and column."""
    if unknown := [role for role, _ in chosen if role not in roles]:
        raise InputError(f"{option}: {listed(unknown)} is not a role. The roles are {', '.join(roles)}.")
    return {column: role for role, column in chosen}
