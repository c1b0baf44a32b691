EXTENSION = cuboid
EXTVERSION = 0.2.0
MODULE_big = cuboid

SOURCES = $(wildcard src/*/*.c)
OBJS = $(SOURCES:.c=.o)
SAMPLE = test/cuboid_sample.sql

# The script of this version is made from sql/install.  Released ones are frozen.
SCRIPT = sql/cuboid--$(EXTVERSION).sql
DATA = sql/cuboid--0.1.0.sql sql/cuboid--0.1.0--0.2.0.sql
DATA_built = $(SCRIPT) $(SAMPLE)
EXTRA_CLEAN = test/fuzz/build test/checkers/allocations.[do] \
	$(OBJS:.o=.d) .compile-flags dist results regression.diffs regression.out

# For "make installcheck". "make test" finds its own tests.
REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))
REGRESS_OPTS = --load-extension=cuboid --encoding=UTF8 --no-locale \
	--launcher=test/lib/without_drop_warnings

# Only SQL-callable functions are exported, so our names cannot clash with another library's.
PG_CPPFLAGS = -Isrc '-DPGDLLEXPORT=__attribute__((visibility("default")))'
PG_CFLAGS = -std=gnu11 -fvisibility=hidden -Wno-declaration-after-statement -O3 $(COPT) -MMD -MP
SHLIB_LINK = -lm
override with_llvm = no

# Every server has the function that reports a failed Assert, even one built without its own.
ifeq ($(ASSERTS),yes)
PG_CPPFLAGS += -DUSE_ASSERT_CHECKING=1
endif

ifeq ($(CHECKER),sanitizers)
include test/checkers/sanitizers.mk
OBJS += test/checkers/allocations.o
PG_CFLAGS += $(SANITIZER_FLAGS)
SHLIB_LINK += $(SANITIZER_LINK)
endif

PG_CONFIG ?= pg_config
export PG_CONFIG
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))

ifeq ($(PGXS),)
all install:
	$(error "$(PG_CONFIG)" leads to no PostgreSQL server headers; run "make setup" or set PG_CONFIG)
else
include $(PGXS)

# conda-forge's servers name a compiler, a warning and a header that only its toolchain has.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = gcc
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
override CPPFLAGS += -idirafter test/include
endif
endif

# An object is rebuilt when one of its headers changes, or the flags, and so the server, do.
-include $(OBJS:.o=.d)
$(OBJS): .compile-flags
.compile-flags: export FLAGS = $(CC) $(CFLAGS) $(CPPFLAGS)
.compile-flags: FORCE
	@echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" > $@

$(SCRIPT): $(sort $(wildcard sql/install/*.sql))
	cat $^ > $@

$(SAMPLE): test/sample.sql
	cp $< $@

# The committed sources, as PGXN takes them.
RELEASE = $(EXTENSION)-$(EXTVERSION)
dist:
	mkdir -p dist
	git archive --prefix=$(RELEASE)/ --output=dist/$(RELEASE).zip HEAD

# Whoever builds the package is its maintainer, as for Debian's own tools.
DEBFULLNAME ?= the cuboid authors
DEBEMAIL ?= cuboid@example.org
MAINTAINER = $(DEBFULLNAME) <$(DEBEMAIL)>

# dpkg's tools look for debian/control in the current directory.
define DEBIAN_CONTROL
Source: $(EXTENSION)
Section: database
Priority: optional
Maintainer: $(MAINTAINER)

Package: postgresql-$(MAJORVERSION)-$(EXTENSION)
Architecture: any
Depends: postgresql-$(MAJORVERSION), $${shlibs:Depends}
Description: precomputed OLAP cubes that answer ordinary SQL
 A PostgreSQL extension that precomputes the aggregates of a star schema, and
 answers GROUP BY queries from them with exactly the result of the tables.
endef

deb: export CONTROL = $(DEBIAN_CONTROL)
deb: export SIGNATURE = $(MAINTAINER)
deb: all
	rm -rf dist/debian
	umask 022 && $(MAKE) install DESTDIR=$(CURDIR)/dist/debian/tmp && mkdir dist/debian/tmp/DEBIAN
	install -D -m 644 LICENSE \
		dist/debian/tmp/usr/share/doc/postgresql-$(MAJORVERSION)-$(EXTENSION)/copyright
	echo "$$CONTROL" > dist/debian/control
	printf '%s\n\n  * %s\n\n -- %s  %s\n' '$(EXTENSION) ($(EXTVERSION)) stable; urgency=medium' \
		'Built from source.' "$$SIGNATURE" "$$(date -R)" > dist/debian/changelog
	cd dist && dpkg-shlibdeps debian/tmp$(pkglibdir)/*$(DLSUFFIX) && dpkg-gencontrol
	dpkg-deb --root-owner-group --build dist/debian/tmp dist
	rm -rf dist/debian

# These install what is missing, and then use a private server.
setup:
	@test/setup build

TEST_FILES = $(strip $(if $(filter command line,$(origin REGRESS)),$(REGRESS:%=sql/%.sql)) \
	$(SPEC:%=test/isolation/specs/%.spec) $(TAP:%=test/t/%.pl))
test:
	@test/run $(SUITES) $(TEST_FILES)

test-sanitizers test-valgrind: test-%:
	@$(MAKE) -s test CHECKER=$* $(if $(SUITES)$(TEST_FILES),,SUITES=regress)

# Such as "make fuzz TARGETS=block DURATION=600 SEED=7".
fuzz:
	@test/fuzz/run $(TARGETS)

test-packages:
	@test/packages

# Such as "make differential QUERIES=200000 SEED=1000".
differential:
	@test/run test/t/050_differential.pl

demo:
	@test/demo

bench:
	@test/bench/run $(SECTIONS)

lint:
	@test/setup build lint
	@$(MAKE) -s -k -j $$(nproc) --output-sync lint-format lint-shell lint-perl lint-includes \
		$(LINT_SOURCES)

# The server's headers count as system headers: their warnings are not ours to mend.
LINT_FLAGS = -std=gnu11 -D_GNU_SOURCE $(PG_CPPFLAGS) -isystem $(includedir_server) \
	-idirafter $(includedir) -idirafter test/include -Wall -Wextra -Wno-unused-parameter -Werror
LINT_SOURCES = $(SOURCES:%=lint/%)

$(LINT_SOURCES): lint/%:
	$(CC) $(LINT_FLAGS) -Wmissing-prototypes -O2 -fno-strict-aliasing -fwrapv -S -o /dev/null $*
	clang-tidy --quiet $* -- $(LINT_FLAGS) -fno-caret-diagnostics

lint-format:
	clang-format --dry-run -Werror $$(find src test -name '*.[ch]')

lint-shell:
	shellcheck --check-sourced $$(grep -rl '^#!.*bash' .ci test)

lint-includes:
	test/includes

lint-perl:
	find test -name '*.p[lm]' -exec perlcritic --quiet {} +

.PHONY: fuzz test-sanitizers test-valgrind
.PHONY: FORCE dist deb setup test differential test-packages demo bench lint lint-format \
	lint-shell lint-perl lint-includes $(LINT_SOURCES)
