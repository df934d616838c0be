# `make` builds build/warrant. See CONTRIBUTING.md for the other targets.

PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# For example SANITIZE=address,undefined, with a BUILD folder of its own.
SANITIZE ?=

FOLDERS := base policy ledger examiner gatekeeper auditor report builder cli
# Each folder of extras/ is optional; see base/extra.h.
EXTRAS ?= $(patsubst extras/%/lib,%,$(wildcard extras/*/lib))
LIBRARIES := libcrypto libseccomp libcap libzstd libarchive yaml-0.1 jansson libcmark expat
TEST_LIBRARIES := check

STANDIN_SOURCES := $(wildcard examiner/sandbox/standin/*.c)
CORE_SOURCES := $(filter-out $(STANDIN_SOURCES) cli/main.c,$(sort $(shell find $(FOLDERS) -name '*.c')))
STANDIN_SOURCES += examiner/sandbox/channel.c $(addprefix base/,buf.c error.c file.c flow.c path.c pool.c vec.c)
BRIDGE_FILES := examiner/runners/warrant_python.py $(sort $(shell find examiner/bridge \
	-name __pycache__ -prune -o -type f ! -name '*.[ch]' -print))

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard $(1)))
CORE_OBJECTS := $(call objects,$(CORE_SOURCES))
MAIN_OBJECT := $(call objects,cli/main.c)
# What every program is linked from.
OBJECTS := $(CORE_OBJECTS) $(call objects,$(EXTRAS:%=extras/%/lib/*.c) $(EXTRAS:%=extras/%/lib/*/*.c))
# What tests are linked from: also the extras' programs, but for their `main`.
TESTED_OBJECTS := $(OBJECTS) $(filter-out %/main.o,$(call objects,$(EXTRAS:%=extras/%/program/*.c)))
EXTRA_PROGRAMS := $(EXTRAS:%=$(BUILD)/libexec/warrant/%)
STANDIN_OBJECTS := $(STANDIN_SOURCES:%.c=$(BUILD)/standin-objects/%.o)
UNIT_OBJECTS := $(call objects,tests/unit/*.c $(EXTRAS:%=extras/%/tests/unit/*.c))
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tools/%,$(wildcard tests/tools/*.c))

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wcast-qual -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wvla -Wundef -Wimplicit-fallthrough \
	-Werror=implicit-function-declaration
BRANCH_PROTECTION := $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),\
	-mbranch-protection=standard,-fcf-protection)
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection $(BRANCH_PROTECTION) \
	$(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
LINK_HARDENING := -Wl,-z,relro,-z,now,-z,noexecstack
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -U_FORTIFY_SOURCE)

LANGUAGE = -std=c17 -D_GNU_SOURCE -iquote . -DSTANDIN_FILE='"$(BUILD)/standin"' \
	-DBRIDGE_FILE='"$(BUILD)/bridge"' $(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZERS) -pie -pthread $(LINK_HARDENING) $(LDFLAGS)
# The targets that first install packages build with every processor.
SUBMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: FORCE all libraries demo dogfood test test-programs stress bench lint format clean
.DELETE_ON_ERROR:

all: $(BUILD)/warrant $(EXTRA_PROGRAMS)

# An extra's makefile may name libraries that only its program needs, as NAME_LIBRARIES.
-include $(EXTRAS:%=extras/%/extra.mk)
TESTED_LIBRARIES := $(LIBRARIES) $(foreach extra,$(EXTRAS),$($(extra)_LIBRARIES))

libraries:
	@scripts/packages require build

# The build folder is laid out as an installation is, since warrant finds its extras that way.
$(BUILD)/warrant: $(BUILD)/bin/warrant
	ln -sf bin/warrant $@

$(BUILD)/bin/warrant: $(MAIN_OBJECT) $(OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

.SECONDEXPANSION:
$(EXTRA_PROGRAMS): $(BUILD)/libexec/warrant/%: $$(call objects,extras/$$*/program/*.c) $(OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(LIBRARIES) $($*_LIBRARIES))

# This file changes with the list of extras, so that deleting one links everything again.
$(BUILD)/objects/base/extra.o: $(BUILD)/extras.list
$(BUILD)/extras.list: FORCE
	@mkdir -p $(@D)
	@echo '$(EXTRAS)' | cmp -s - $@ || { rm -rf '$(BUILD)/libexec'; echo '$(EXTRAS)' >$@; }

# For the tests of a build without any extra.
$(BUILD)/tools/warrant-core: $(MAIN_OBJECT) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

$(BUILD)/objects/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

# The stand-in is a static program that warrant carries inside itself. Sanitizers need a dynamic one.
$(BUILD)/objects/examiner/sandbox/split/standin_image.o: $(BUILD)/standin

$(BUILD)/objects/examiner/prepare/tool_wrappers.o: $(wildcard examiner/prepare/*.sh)

$(filter $(BUILD)/objects/examiner/runners/%,$(OBJECTS)): \
	$(filter-out %.c %.h %/__pycache__,$(wildcard examiner/runners/*))

$(BUILD)/objects/examiner/test_names/listeners.o: \
	$(filter-out %.c %.h %/__pycache__,$(wildcard examiner/test_names/* examiner/runners/*))

$(BUILD)/objects/examiner/bridge/runtime.o: $(BUILD)/bridge

# Each file's path below its folder of examiner/, and its text, each ended by a zero.
$(BUILD)/bridge: $(BRIDGE_FILES) Makefile
	@mkdir -p $(@D)
	for file in $(BRIDGE_FILES); do \
		printf '%s\0' "$${file#examiner/*/}" && cat "$$file" && printf '\0' || exit; done >$@

$(BUILD)/standin: $(STANDIN_OBJECTS)
	$(CC) $(CFLAGS) -static-pie $(LINK_HARDENING) -Wl,--gc-sections -s -o $@ $^

$(BUILD)/standin-objects/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	$(COMPILE) -ffunction-sections -c -o $@ $<

demo:
	@scripts/packages install build demo
	@$(SUBMAKE) -s all
	@WARRANT='$(abspath $(BUILD))/warrant' examples/pricing/demo.sh

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(TESTED_OBJECTS)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(TESTED_LIBRARIES) $(TEST_LIBRARIES))

$(BUILD)/tools/%: tests/tools/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $<

test-programs: all $(BUILD)/unit-tests $(TEST_TOOLS) $(BUILD)/tools/warrant-core

.PHONY: check-quick test-all test-sanitized run-unit-tests run-e2e-tests lint-sources lint-build

# These differ in their end-to-end tests, as tests/e2e/conftest.py says.
check-quick: EXTENT = quick
test: EXTENT = usual
test-all: EXTENT = all
check-quick test test-all:
	@scripts/packages install build demo test
	@$(SUBMAKE) -s test-programs
	@$(SUBMAKE) -s -k EXTENT=$(EXTENT) run-unit-tests run-e2e-tests

# The two kinds run side by side, so this one's output is held back until it is whole.
run-unit-tests:
	output=$$($(BUILD)/unit-tests 2>&1); status=$$?; printf '\n%s\n' "$$output"; exit $$status

run-e2e-tests:
	WARRANT_TEST_EXTENT=$(EXTENT) WARRANT_TEST_SANITIZED='$(SANITIZE)' tests/run-e2e '$(BUILD)'

# Short runs are mostly start-up, which is cheaper with nothing to relocate and one runtime for both
# sanitizers. -O1 compiles in half the time, and optimises fewer faults away.
test-sanitized:
	@$(MAKE) --no-print-directory test-all BUILD='$(BUILD)/sanitized' SANITIZE=address,undefined \
		CC=gcc CFLAGS='-O1 -g1' LDFLAGS='-no-pie -static-libasan -static-libubsan'

dogfood:
	@scripts/packages install build demo test
	@$(SUBMAKE) -s all
	@WARRANT='$(abspath $(BUILD))/warrant' dogfood/gate.sh

stress:
	@scripts/packages install build demo test
	@$(SUBMAKE) -s test-programs
	tests/stress/run '$(BUILD)' $(PARTS)

$(BUILD)/lengthen: $(BUILD)/objects/bench/lengthen.o $(OBJECTS)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

bench:
	@scripts/packages install build bench
	@$(SUBMAKE) -s all $(BUILD)/lengthen
	bench/run '$(BUILD)' $(PARTS)

lint: lint-sources lint-build

lint-sources:
	@scripts/packages install build demo test lint
	scripts/lint $(LANGUAGE)

# One build serves for the warnings and the analyzer, which sees the product but not its tests.
# Neither changes the code that is made, so .ci/run goes on to test this build.
STRICT = BUILD='$(BUILD)/strict' CC=gcc
lint-build:
	@scripts/packages install build test
	@$(SUBMAKE) -s $(STRICT) CFLAGS='$(CFLAGS) -Werror -fanalyzer' all
	@$(SUBMAKE) -s $(STRICT) CFLAGS='$(CFLAGS) -Werror' test-programs $(BUILD)/strict/lengthen

format:
	clang-format -i $$(find $(FOLDERS) $(wildcard extras) tests bench packaging -name fixtures -prune -o -name '*.[ch]' -print)

clean:
	rm -rf '$(BUILD)'

include packaging/package.mk
include tests/fuzz/fuzz.mk
include tests/slurm/slurm.mk
-include $(patsubst %.o,%.d,$(MAIN_OBJECT) $(TESTED_OBJECTS) $(STANDIN_OBJECTS) $(UNIT_OBJECTS) \
	$(call objects,$(EXTRAS:%=extras/%/program/main.c)))
