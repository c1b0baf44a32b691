/*
 * shallow_binding.c
 *	  Takes RTLD_DEEPBIND out of our calls of dlopen(), since AddressSanitizer refuses it.
 */
#include <dlfcn.h>

extern void *__real_dlopen(const char *path, int flags);
extern void *__wrap_dlopen(const char *path, int flags);

void *
__wrap_dlopen(const char *path, int flags)
{
	return __real_dlopen(path, flags & ~RTLD_DEEPBIND);
}
