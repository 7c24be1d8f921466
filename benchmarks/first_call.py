"""What a process pays once, at its first call to Anthropic."""

import sys

from timing import process, race


def rows():
    with_sdk, without = race(
        process(sys.executable, "-c", "import slop_runtime, anthropic"),
        process(sys.executable, "-c", "import slop_runtime"),
        rounds=3,
    )
    yield "seconds to import Anthropic's SDK", with_sdk - without, None, None
