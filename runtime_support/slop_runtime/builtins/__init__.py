"""The builtins of SLOP. Generated code imports this package as `slop`.

A name is looked up in the table when it is first used, which loads its group.
"""

from typing import TYPE_CHECKING, Any

from slop_runtime.builtins import awaiting as awaiting
from slop_runtime.spec.builtins import BUILTINS, METHOD_ROWS, row_spelled

if TYPE_CHECKING:
    from slop_runtime.builtins.typed import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            rows = (*BUILTINS.values(), *METHOD_ROWS.values())
            return [row.function.__name__ for row in rows]
        function = globals()[name] = row_spelled(name).function
        return function
