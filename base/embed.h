/* Include this in each file that uses #embed. ccache 4.7 does not track embedded files in its
 * direct mode, and returns a stale object after one changes. It runs the preprocessor instead if a
 * header mentions __TIME__, as this one does. */
#pragma once
