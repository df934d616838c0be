# `make test-slurm` runs integrations/slurm on a Slurm cluster of its own; see its README.md.

.PHONY: test-slurm

test-slurm:
	@scripts/packages install build demo test test-slurm
	@$(SUBMAKE) -s all
	tests/slurm/run '$(BUILD)'
