# The examples, the manual's curl calls and the OpenAPI file, each held against the real daemon.
# Debian's own Python is the one that has Debian's python3-jsonschema.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

.PHONY: check-manual
check: check-manual
check-manual: $(BUILD)/nadir
	NADIR=$(BUILD)/nadir $(PYTHON) -B -m unittest discover --start-directory tests/manual
