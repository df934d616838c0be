# Installing and packaging; see docs/install.md.

MAINTAINER ?= Warrant project <maintainers@warrant.example>

VERSION := $(shell sed -n 's/.*define WARRANT_VERSION "\(.*\)"/\1/p' base/common_types.h)
INTO = $(DESTDIR)$(PREFIX)
DESCRIBED = $(BUILD)/described

.PHONY: install uninstall deb dist test-install

# So that `sudo make install` after `make` leaves no file of root's in the build folder.
all: $(DESCRIBED)/man $(DESCRIBED)/completion.bash $(DESCRIBED)/completion.zsh

$(BUILD)/describe: $(BUILD)/objects/packaging/describe.o $(OBJECTS)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

$(DESCRIBED)/man: $(BUILD)/describe
	rm -rf $@ && mkdir -p $@
	$< man $@ || { rm -rf $@; exit 1; }

$(DESCRIBED)/completion.%: packaging/completion.% $(BUILD)/describe
	@mkdir -p $(@D)
	{ $(BUILD)/describe $* && cat $<; } >$@

install: all
	install -D -m 755 -t '$(INTO)/bin' $(BUILD)/bin/warrant integrations/warrant-cli/warrant-migrate
	rm -rf '$(INTO)/libexec/warrant'
	$(if $(EXTRAS),install -D -m 755 -t '$(INTO)/libexec/warrant' $(EXTRA_PROGRAMS))
	install -D -m 644 -t '$(INTO)/share/man/man1' $(DESCRIBED)/man/*.1 packaging/warrant-migrate.1
	install -D -m 644 $(DESCRIBED)/completion.bash '$(INTO)/share/bash-completion/completions/warrant'
	install -D -m 644 $(DESCRIBED)/completion.zsh '$(INTO)/share/zsh/site-functions/_warrant'
	install -D -m 644 -t '$(INTO)/share/warrant/apparmor' integrations/apparmor/warrant
	install -d '$(INTO)/share/doc/warrant'
	tar -c --mode=go=rX,u+w --exclude=ledger --exclude=__pycache__ *.md action.yml docs spec examples integrations \
		$(wildcard extras/*/README.md extras/*/*.png) | \
		tar -x -p --no-same-owner -C '$(INTO)/share/doc/warrant'

# The pages are known by their heading, since other programs' names may start with "warrant-" too.
uninstall:
	grep -lsZ '^\.TH .* "Warrant manual"$$' '$(INTO)'/share/man/man1/warrant*.1 | xargs -0 rm -f
	rm -f '$(INTO)/bin/warrant' '$(INTO)/bin/warrant-migrate' \
		'$(INTO)/share/bash-completion/completions/warrant' '$(INTO)/share/zsh/site-functions/_warrant'
	rm -rf '$(INTO)/libexec/warrant' '$(INTO)/share/warrant' '$(INTO)/share/doc/warrant'

deb:
	@scripts/packages install build deb
	@rm -rf '$(BUILD)/deb'
	+@$(SUBMAKE) -s install PREFIX=/usr DESTDIR='$(BUILD)/deb/debian/warrant'
	@packaging/make-deb '$(BUILD)' '$(VERSION)' "$(MAINTAINER)"

# Git gives every file the commit's time, so one commit always gives the same bytes.
dist:
	@test -e .git || { echo 'make dist needs a git checkout' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'The archive leaves out what is not committed.' >&2
	@mkdir -p '$(BUILD)'
	git -c tar.umask=022 -c core.autocrlf=false -c tar.tar.gz.command='gzip -9n' archive \
		--prefix=warrant-$(VERSION)/ -o '$(BUILD)/warrant-$(VERSION).tar.gz' HEAD

test-install: dist
	@scripts/packages install build demo deb test-install
	tests/install/run '$(BUILD)/warrant-$(VERSION).tar.gz'

-include $(BUILD)/objects/packaging/describe.d
