"""Cells for a file that a spreadsheet may open."""


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_number = cell.removeprefix("-").replace(".", "", 1).isdecimal()
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number else cell
