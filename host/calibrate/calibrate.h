/* SPDX-License-Identifier: MIT */
/* Measures the core that this thread runs on. Documentation/users/calibrating.md has the method. */
#ifndef CALIBRATE_CALIBRATE_H
#define CALIBRATE_CALIBRATE_H

#include <glib.h>

#define USUAL_CALIBRATION_SECONDS 45
/* With the time to set up, this is under two minutes. */
#define MOST_CALIBRATION_SECONDS 90

/*
 * Returns the text of a core file with the settings in @keys, or with all if it is empty. Remarks
 * on those that it leaves out. With 0 for @seconds, the time suits the number of settings.
 * @older is the file that the result will replace, or NULL. With keys, its other lines are kept.
 */
char *calibrate(const char *const *keys, double seconds, const char *older, GError **error);

#endif
