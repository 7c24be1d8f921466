"""The other projects that the benchmarks compare with."""

from importlib import import_module


class MissingPeer(Exception):
    """Its argument is the name of a package that is not installed."""


def peer(module, package):
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise MissingPeer(package) from None
