# How a library of ours is compiled and linked for the sanitizers. The server preloads their runtime.
SANITIZER_FLAGS = -O1 -g -U_FORTIFY_SOURCE -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all
SANITIZER_LINK = -Wl,--wrap=palloc,--wrap=palloc0,--wrap=repalloc,--wrap=MemoryContextAlloc
