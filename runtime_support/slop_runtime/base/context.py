"""Lets builtins and operators find the run whose program is executing."""

from __future__ import annotations

from contextvars import ContextVar

from slop_runtime.base import parts

ACTIVE_RUN: ContextVar[parts.Run] = ContextVar("active_run")
active_run = ACTIVE_RUN.get
