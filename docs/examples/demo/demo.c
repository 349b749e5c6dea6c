/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Real requests to an unreliable server, under the Resilient plugin. It exits
 * with 1 if any outcome is not what the policy promises. */

#include "scenes.h"
#include "screen.h"

static void
print_policy (void)
{
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;

  /* If the file is missing, the plugin says so next. */
  if (!g_file_get_contents (POLICY_PATH, &text, NULL, NULL))
    return;

  lines = g_strsplit (g_strchomp (text), "\n", -1);
  for (guint i = 0; lines[i] != NULL; i++)
    {
      if (lines[i][0] != '\0')
        screen_print (lines[i][0] == '[' ? TONE_STRATEGY : TONE_QUIET, "   %s%s\n",
                      lines[i][0] == '[' ? "" : "  ", lines[i]);
    }
}

int
main (void)
{
  screen_print (TONE_STRONG, "libmediator\n");
  screen_print (TONE_PLAIN,
                "A C program fetches items from an unreliable HTTP server on loopback. Its\n"
                "handlers only make the request. The rest is a plugin and this policy file:\n\n");
  print_policy ();

  play_scenes ();
  compare_under_load ();

  if (screen_count_failures () > 0)
    screen_print (TONE_BAD, "\n%u of the checks failed.\n", screen_count_failures ());
  else
    screen_print (TONE_GOOD, "\nEvery check passed. The source is in docs/examples/demo.\n");

  return screen_count_failures () > 0;
}
