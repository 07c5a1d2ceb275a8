"""Options that several commands take, and finding what they name."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Collection
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet

from annotation.corpus.filters import Selection
from annotation.corpus.mapping import by_column
from annotation.corpus.selecting import matching, splits
from annotation.errors import InputError, listed, quoted, validated
from annotation.files.writing import WRITERS, Export, replacing
from annotation.models import Dataset, Project, Study
from annotation.projects import default_project

Given = dict[str, Any]


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected NAME=VALUE, not {quoted(text)}")
    return name.strip(), value


def model_name(text: str) -> str:
    """A folder is stored in full, since a worker may resume the run from elsewhere."""
    if os.path.isdir(folder := os.path.expanduser(text)):  # noqa: PTH111, PTH112  (pathlib's can raise)
        return str(Path(folder).resolve())
    if text.startswith((".", "~")):
        raise InputError(
            f"There is no folder {quoted(text, 200)}.{' Unzip it first.' * text.endswith('.zip')}"
        )
    return text


def add_set(parser: ArgumentParser, name: str = "SETTING") -> None:
    help_text = "Change a setting. Repeatable."
    parser.add_argument(
        "--set", type=pair, action="append", default=[], metavar=f"{name}=VALUE", help=help_text
    )


def add_model_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--preset", default="small", help="small (the default) or paper.")
    parser.add_argument("--model", help="A Hugging Face model id or a folder.")
    add_set(parser)


def changes(given: Given) -> dict[str, str]:
    """What --set and --model say."""
    found = [*given["set"], *([("model", given["model"])] if given.get("model") else [])]
    return {
        name: model_name(value) if name.endswith(("model", "encoder")) else value for name, value in found
    }


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=["text", "json"], default="text")


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=list(WRITERS), help="By default the output's extension.")
    parser.add_argument("--output", type=Path, metavar="FILE", help="By default standard output.")


def write_output(given: Given, export: Export, default_format: str) -> None:
    path = given["output"]
    write = WRITERS.get(given["format"] or (path and path.suffix[1:].lower()), WRITERS[default_format])
    if path:
        with replacing(path) as target:
            write(export, target)
    elif given["format"] in ("xlsx", "parquet") and sys.stdout.isatty():
        raise InputError(f"That cannot be shown in a terminal. Add --output FILE.{given['format']}.")
    else:
        write(export, sys.stdout.buffer)


def add_project(parser: ArgumentParser) -> None:
    parser.add_argument("--project", help="A project's name or number, where a name alone is ambiguous.")


def add_map(parser: ArgumentParser) -> None:
    help_text = "Give a column of the file its role, such as context=Dialogue. Repeatable."
    parser.add_argument(
        "--map", type=pair, action="append", default=[], metavar="ROLE=COLUMN", help=help_text
    )


def mapping(given: Given, roles: Collection[str]) -> dict[str, str]:
    """Column: role."""
    return by_column(given["map"], roles, "--map")


def add_selection(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("which items")
    group.add_argument("--sample", default="", metavar="NAME", help="A saved sample.")
    group.add_argument(
        "--split", default="", help="By default test, if there is one. 'all' takes every split."
    )
    group.add_argument("--turns", choices=["single", "multi"], default="")
    group.add_argument("--where", type=pair, action="append", default=[], metavar="COLUMN=VALUE")
    group.add_argument("--limit", type=int, metavar="N", help="A seeded sample of at most N items.")
    group.add_argument("--seed", type=int, default=1)


def selection(given: Given, dataset: Dataset | None = None) -> Selection:
    if given["limit"] is not None and given["limit"] < 1:
        raise InputError("--limit must be at least 1.")
    wanted = {"split": given["split"], "turns": given["turns"], "where": dict(given["where"])}
    chosen = {"sample": given["sample"], "filter": wanted, "items": given["limit"], "seed": given["seed"]}
    found = validated(Selection, chosen)
    return at_most(dataset, found) if dataset else found


def at_most(dataset: Dataset, chosen: Selection) -> Selection:
    """A limit is a ceiling, not a size to reach."""
    if chosen.items and chosen.items >= matching(dataset, chosen.held_out(splits(dataset))).count():
        return chosen.model_copy(update={"items": None})
    return chosen


def find_project(given: Given) -> Project:
    if (name := given["project"]) is None:
        return default_project()
    found = Project.objects.filter(Q(name=name) | Q(pk=name) if name.isdecimal() else Q(name=name))
    if len(found) != 1:
        known = listed(f"{project.pk}: {project.name}" for project in found or Project.objects.all())
        raise InputError(
            f"--project {quoted(name)} matches {len(found)} projects. Give a number from {known}."
        )
    return found[0]


def find_dataset(name: str, given: Given) -> Dataset:
    return _find(Dataset.objects.filter(ready=True), "dataset", name, given)


def find_study(name: str, given: Given) -> Study:
    return _find(Study.objects.all(), "study", name, given)


def _find[Named: (Dataset, Study)](known: QuerySet[Named], what: str, name: str, given: Given) -> Named:
    if given["project"] is not None:
        known = known.filter(project=find_project(given))
    found = known.filter(name=name.strip())
    if not found:
        raise InputError(
            f"There is no {what} {quoted(name)}. Known: {listed(known.values_list('name', flat=True))}."
        )
    if len(found) > 1:
        projects = listed(f"{one.project_id}: {one.project.name}" for one in found)
        raise InputError(
            f"Several projects have a {what} {quoted(name)}. Add --project with a number from {projects}."
        )
    return found[0]
