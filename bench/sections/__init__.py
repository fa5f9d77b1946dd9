"""One module a section, with `def measure() -> Iterator[Row]`. Its name selects it."""
