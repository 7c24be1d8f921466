"""Lets builtins and operators find the run whose program is executing."""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from slop_runtime.core.run import Run

ACTIVE_RUN: ContextVar[Run] = ContextVar("active_run")
active_run = ACTIVE_RUN.get
