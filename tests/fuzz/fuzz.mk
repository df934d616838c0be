# `make fuzz` runs each tests/fuzz/*.c under libFuzzer, one after the other. A new target is one such
# file, and a function of the same name in tests/fuzz/seeds.

TARGETS ?= $(sort $(basename $(notdir $(wildcard tests/fuzz/*.c))))
SECONDS ?= 600

FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_SUPPORT := $(BUILD)/objects/tests/fuzz/support/fuzz.o

.PHONY: fuzz

fuzz:
	@scripts/packages install build demo fuzz
	@$(SUBMAKE) -s BUILD='$(FUZZ_BUILD)' CC=clang SANITIZE=fuzzer-no-link,address,undefined \
		all $(TARGETS:%=$(FUZZ_BUILD)/fuzzers/%)
	@tests/fuzz/run '$(FUZZ_BUILD)' '$(SECONDS)' $(TARGETS)

FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard tests/fuzz/*.c))

$(FUZZERS): $(BUILD)/fuzzers/%: $(BUILD)/objects/tests/fuzz/%.o $(FUZZ_SUPPORT) \
		$(filter-out %/cli/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=die,--wrap=unarchiver_start \
		-o $@ $^ $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

-include $(wildcard $(BUILD)/objects/tests/fuzz/*.d) $(FUZZ_SUPPORT:.o=.d)
