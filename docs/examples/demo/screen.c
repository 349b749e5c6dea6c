/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "screen.h"

#include <stdio.h>

static guint n_scenes, n_failures;
static gint64 scene_start;

static void print_valist (Tone tone, const char *format, va_list args) G_GNUC_PRINTF (2, 0);

static void
print_valist (Tone tone, const char *format, va_list args)
{
  static const char *const codes[] = { "0", "1", "2", "32", "31", "36" };
  g_autofree char *text = g_strdup_vprintf (format, args);

  if (g_log_writer_supports_color (fileno (stdout)) && g_getenv ("NO_COLOR") == NULL)
    printf ("\033[%sm%s\033[0m", codes[tone], text);
  else
    printf ("%s", text);
  fflush (stdout);
}

void
screen_print (Tone tone, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_valist (tone, format, args);
  va_end (args);
}

void
screen_begin_scene (const char *title, const char *setting)
{
  screen_print (TONE_STRONG, "\n%u. %s\n", ++n_scenes, title);
  screen_print (TONE_QUIET, "   %s\n\n", setting);
  scene_start = g_get_monotonic_time ();
}

/* Prints a line of the scene's timeline. */
void
screen_say (Tone tone, const char *who, const char *format, ...)
{
  va_list args;

  screen_print (TONE_QUIET, "   %4d ms  ", (int) ((g_get_monotonic_time () - scene_start) / 1000));
  screen_print (tone, "%-8s ", who);
  va_start (args, format);
  print_valist (tone, format, args);
  va_end (args);
  screen_print (TONE_PLAIN, "\n");
}

void
screen_check (gboolean holds, const char *claim)
{
  screen_print (holds ? TONE_GOOD : TONE_BAD, "   %s %s\n", holds ? "✓" : "✗ Expected:", claim);
  n_failures += !holds;
}

guint
screen_count_failures (void)
{
  return n_failures;
}
