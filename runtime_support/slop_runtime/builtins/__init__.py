"""The builtins of SLOP. Generated code imports this package as `slop`.

A name is looked up in the table when it is first used, which loads its group.
"""

from typing import TYPE_CHECKING, Any

from slop_runtime.builtins import awaiting as awaiting
from slop_runtime.spec.builtins import row_spelled

if TYPE_CHECKING:
    from slop_runtime.builtins.typed import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        function = globals()[name] = row_spelled(name).function
        return function
