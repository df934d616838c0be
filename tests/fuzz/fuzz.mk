# `make fuzz` runs each tests/fuzz/*.c, here and in extras/, under libFuzzer. A new target is one such
# file, and a function of the same name in tests/fuzz/seeds.

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c $(EXTRAS:%=extras/%/tests/fuzz/*.c))
FUZZ_NAMES := $(sort $(basename $(notdir $(FUZZ_SOURCES))))
TARGETS ?= $(FUZZ_NAMES)
SECONDS ?= 600

FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_SUPPORT := $(BUILD)/objects/tests/fuzz/support/fuzz.o

.PHONY: fuzz

fuzz:
	@scripts/packages install build demo fuzz
	@$(SUBMAKE) -s BUILD='$(FUZZ_BUILD)' CC=clang SANITIZE=fuzzer-no-link,address,undefined \
		all $(TARGETS:%=$(FUZZ_BUILD)/fuzzers/%)
	@tests/fuzz/run '$(FUZZ_BUILD)' '$(SECONDS)' $(TARGETS)

$(FUZZ_NAMES:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: \
		$$(call objects,tests/fuzz/$$*.c extras/*/tests/fuzz/$$*.c) $(FUZZ_SUPPORT) $(TESTED_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=die,--wrap=unarchiver_start \
		-o $@ $^ $(shell $(PKG_CONFIG) --libs $(TESTED_LIBRARIES))

-include $(FUZZ_SOURCES:%.c=$(BUILD)/objects/%.d) $(FUZZ_SUPPORT:.o=.d)
