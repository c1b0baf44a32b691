/* conda-forge's PostgreSQL 18 includes this header, which glibc folded into locale.h. */
#include <locale.h>
