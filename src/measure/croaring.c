/*
 * croaring.c
 *	  Loading CRoaring.
 */
#include "postgres.h"

#include <dlfcn.h>

#include "measure/croaring.h"

/* It makes a library prefer its own symbols to the process's.  Not every loader has it. */
#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

const CRoaring *croaring;

void
croaring_load(void)
{
	Dl_info self;

	if (dladdr((void *) &croaring, &self) == 0)
		elog(ERROR, "could not find the file of the library");

	char *directory = pstrdup(self.dli_fname);

	get_parent_directory(directory);

	char *path = psprintf("%s/cuboid_roaring%s", directory, DLSUFFIX);
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);

	croaring = library != NULL ? dlsym(library, "cuboid_roaring") : NULL;
	if (croaring == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE),
				errmsg("could not load library \"%s\": %s", path, dlerror()),
				errhint("Install all of cuboid, and CRoaring."));
}
