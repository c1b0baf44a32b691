/*
 * start_early.c
 *	  A library that is initialized before all others, and starts AddressSanitizer.
 *
 * Otherwise the first malloc() starts it.  A library of the server's makes that call while it holds
 * a lock of gettext's, which the sanitizer then damages, and the server hangs.
 */
extern void __asan_init(void);

static __attribute__((constructor)) void
start_sanitizer(void)
{
	__asan_init();
}
