from slopc.lsp.reading import Reading
from slopc.source.diagnostics import Diagnostic


def findings(reading: Reading) -> list[Diagnostic]:
    return reading.findings


def worst_cases(reading: Reading) -> list[tuple[int, str]]:
    return []
