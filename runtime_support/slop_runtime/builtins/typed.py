"""Every builtin under its name in generated code. Only type checkers read this."""

# ruff: noqa: F403

from slop_runtime.builtins import (
    aggregates,
    control,
    conversions,
    core,
    formatting,
    lists,
    numeric,
    ordering,
    pipelines,
    strings,
)
from slop_runtime.builtins.aggregates import *
from slop_runtime.builtins.chance import *
from slop_runtime.builtins.clock import *
from slop_runtime.builtins.control import *
from slop_runtime.builtins.conversions import *
from slop_runtime.builtins.crypto import *
from slop_runtime.builtins.encoding import *
from slop_runtime.builtins.formatting import *
from slop_runtime.builtins.grouping import *
from slop_runtime.builtins.hosting import *
from slop_runtime.builtins.lists import *
from slop_runtime.builtins.maps import *
from slop_runtime.builtins.memory import *
from slop_runtime.builtins.numeric import *
from slop_runtime.builtins.ordering import *
from slop_runtime.builtins.patterns import *
from slop_runtime.builtins.pipelines import *
from slop_runtime.builtins.reference import *
from slop_runtime.builtins.samples import *
from slop_runtime.builtins.schema_words import *
from slop_runtime.builtins.sets import *
from slop_runtime.builtins.storage import *
from slop_runtime.builtins.strings import *

# These have a trailing underscore at home, where Python's own are needed too.
abs = numeric.abs_
all = aggregates.all_
any = aggregates.any_
bool = conversions.bool_
chr = strings.chr_
dict = conversions.dict_
enumerate = core.enumerate_
filter = pipelines.filter_
float = conversions.float_
format = formatting.format_
int = conversions.int_
len = core.len_
list = conversions.list_
map = pipelines.map_
max = ordering.max_
min = ordering.min_
ord = strings.ord_
pow = numeric.pow_
print = control.print_
range = core.range_
reversed = lists.reversed_
round = numeric.round_
set = conversions.set_
slice = lists.slice_
sorted = ordering.sorted_
str = conversions.str_
sum = aggregates.sum_
type = conversions.type_
zip = core.zip_
