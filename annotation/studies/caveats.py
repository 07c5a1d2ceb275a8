"""What some systems' results must be read with."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

GOLD_CAUSES = "gold causes"
WHY = "People marked such causes with the reference in view, which can favour a system that is given them."


def caveats_in_words(by_system: Mapping[str, Sequence[str]]) -> str:
    systems = defaultdict(list)
    for system, own in by_system.items():
        systems["; ".join(own)].append(system)
    told = [f"Caveat for {', '.join(names)}: {caveat}." for caveat, names in systems.items()]
    return " ".join([*told, *[WHY] * any(GOLD_CAUSES in caveat for caveat in systems)])
