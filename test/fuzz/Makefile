# The decoders and their fuzz targets as one library. Run it from the top directory, as ./run does.
include test/checkers/sanitizers.mk

BUILD = test/fuzz/build
SOURCES = $(wildcard test/fuzz/*.c src/dictionary/*.c src/measure/*.c src/sketch/*.c) \
	test/checkers/allocations.c \
	$(addprefix src/,api/trie_io.c base/hash.c base/spool.c base/table.c base/simd.c base/version.c \
		base/bitpack.c base/radix.c storage/cell_block.c storage/cells.c storage/column.c \
		storage/key_kernels.c storage/patches.c)
OBJS = $(SOURCES:%.c=$(BUILD)/%.o)

FLAGS := -std=gnu11 -D_GNU_SOURCE -fPIC -fwrapv -fno-strict-aliasing $(SANITIZER_FLAGS) \
	-fsanitize=fuzzer-no-link -Isrc -isystem $(shell $(PG_CONFIG) --includedir-server) \
	-idirafter $(shell $(PG_CONFIG) --includedir) -idirafter test/include

# -Bsymbolic sends coverage to libFuzzer, and not to the stubs in the preloaded runtime.
$(BUILD)/fuzz.so: $(OBJS)
	clang -shared -o $@ $^ $(SANITIZER_LINK) -Wl,-Bsymbolic -lm -lstdc++ \
		$$(clang -print-file-name=libclang_rt.fuzzer_no_main-$$(uname -m).a)

$(BUILD)/%.o: %.c $(BUILD)/flags
	mkdir -p $(@D)
	clang $(FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/flags: FORCE
	mkdir -p $(@D)
	echo '$(FLAGS)' | cmp -s - $@ || echo '$(FLAGS)' > $@

-include $(OBJS:.o=.d)
.PHONY: FORCE
