"""Logs a value of each sort. The one that the argument names is another from tick 3 on."""

import array
import dataclasses
import enum
import math
import sys

from retick_log import RetickLog


class Kind(enum.Enum):
    ARCHER = 1


@dataclasses.dataclass(slots=True)
class Unit:
    hp: int
    kind: Kind = Kind.ARCHER


def state(fault):
    def pick(name, usual, other):
        return other if name == fault else usual

    return {
        "map": pick("order", {7: 1, (8, 9): pick("map", 2, 3)}, {(8, 9): 2, 7: 1}),
        "set": set(pick("order", [0, pick("set", 8, 16)], [8, 0])),
        "nan": pick("nan", math.inf, math.nan),
        "zero": pick("zero", 0.0, -0.0),
        "long": pick("long", 2**63 - 1, 2**63 - 2),
        "double": pick("double", 0.1 + 0.2, 0.3),
        "tiny": pick("tiny", 5e-324, 1e-323),
        "huge": pick("huge", 1e20, 1e20 + 16384),
        "single": array.array("f", [pick("single", 1, 1 + 2**-23)]),
        "object": Unit(pick("object", 1, 2)),
        "text": pick("text", 'a "b"\\\n\té', None),
    }


log = RetickLog(sys.stdout)
for tick in range(6):
    log.write(tick=tick, inputs=[0], state=state(sys.argv[1] if tick >= 3 else ""))
