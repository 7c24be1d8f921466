"""Rewrites and analyses of the IR. None of them knows the source language."""
