"""The language server. It reads the facts and the front ends' index of names.

Only `server.py` and `wire.py` know of the protocol, and they need the extra `lsp`.
"""
