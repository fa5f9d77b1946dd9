# Generated problems whose truth is known, each sent in five forms and held against an independent checker.
# `make check-claims CASES=670` draws 100,500; SEED and FAMILIES choose others.
.PHONY: check-claims
check: check-claims
check-claims: $(BUILD)/nadir
	NADIR=$(BUILD)/nadir $(PYTHON) -B -m unittest discover --start-directory tests/claims
