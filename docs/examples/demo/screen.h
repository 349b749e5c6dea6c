/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* What the demo prints, and its verdict. */

#include <glib.h>

typedef enum
{
  TONE_PLAIN,
  TONE_STRONG,
  TONE_QUIET,
  TONE_GOOD,
  TONE_BAD,
  TONE_STRATEGY,
} Tone;

void screen_print (Tone tone, const char *format, ...) G_GNUC_PRINTF (2, 3);
void screen_begin_scene (const char *title, const char *setting);
void screen_say (Tone tone, const char *who, const char *format, ...) G_GNUC_PRINTF (3, 4);
void screen_check (gboolean holds, const char *claim);
guint screen_count_failures (void);
