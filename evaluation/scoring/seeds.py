"""Which systems are runs of one method."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

SEED_IN_NAME = re.compile(r"[\s_\-/.,]*\(?(?<![a-z])seed[\s_\-=:]*\d+\)?", re.IGNORECASE)
NOT_THE_METHOD = {
    "seed",
    "selection",
    "caveats",
    "device",
    "libraries",
    "batch_size",
    "usage",
    "concurrency",
    "token_cap",
}


def group_by_method(systems: Sequence[str], provenance: Mapping[str, dict[str, Any]]) -> dict[str, list[str]]:
    """Generated systems that differ in seed alone, and imported ones whose names do, as in `ours-seed2`."""
    groups: dict[tuple[str, bytes], list[str]] = defaultdict(list)
    seen = set()
    for name in systems:
        if "method" in (run := provenance.get(name, {})):
            recipe = orjson.dumps(
                {k: v for k, v in run.items() if k not in NOT_THE_METHOD}, option=orjson.OPT_SORT_KEYS
            )
            # A repeat of one seed is the same run again, and would shrink the spread.
            groups[name * ((recipe, run["seed"]) in seen), recipe].append(name)
            seen.add((recipe, run["seed"]))
        else:
            groups[SEED_IN_NAME.sub("", name), b"seeded" * bool(SEED_IN_NAME.search(name))].append(name)
    found: dict[str, list[str]] = {}
    for names in groups.values():
        stems = {SEED_IN_NAME.sub("", name) for name in names}
        stems = stems if len(stems) == 1 else {re.sub(r"[\W_]*\d+$", "", name) for name in names}
        stem = (len(stems) == 1 and stems.pop()) or names[0]
        title = f"{stem} ({len(names)} seeds)" if len(names) > 1 else names[0]
        found[", ".join(names) if len(names) > 1 and title in {*found, *systems} else title] = names
    return found
