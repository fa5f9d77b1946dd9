/* Constants that are still being measured. */
#ifndef TUNE
#define TUNE(name, value) (value)
#define TRACE(level, ...) ((void)sizeof(printf(__VA_ARGS__)))
#define COUNT(what) ((void)0)
#endif
#include <stdio.h>
