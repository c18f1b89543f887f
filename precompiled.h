/* Parsing these takes half of an unoptimized compilation. Only test builds precompile them, so each
 * source still includes what it uses. */
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
