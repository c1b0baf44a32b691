EXTENSION = cuboid
EXTVERSION = 0.1.0
MODULE_big = cuboid

SOURCES = $(wildcard src/*/*.c)
OBJS = $(SOURCES:.c=.o)
SCRIPT = sql/cuboid--$(EXTVERSION).sql
DATA_built = $(SCRIPT)

REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))

# Only SQL-callable functions are exported, so our names cannot clash with another library's.
PG_CPPFLAGS = -Isrc '-DPGDLLEXPORT=__attribute__((visibility("default")))'
PG_CFLAGS = -std=gnu11 -fvisibility=hidden -Wno-declaration-after-statement -O3
SHLIB_LINK = -lroaring -lm
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard src/*/*.h)

$(SCRIPT): $(sort $(wildcard sql/install/*.sql))
	cat $^ > $@
