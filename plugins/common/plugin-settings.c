/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "plugin-settings.h"

/* Fails with a line for each bad setting. It shows no value, which could be a credential. */
gboolean
plugin_settings_check (GVariant *settings, const PluginSetting *known, GError **error)
{
  g_autoptr (GString) problems = g_string_new (NULL);
  GVariantIter iter;
  GVariant *value;
  char *name;

  g_variant_iter_init (&iter, settings);
  while (g_variant_iter_loop (&iter, "{sv}", &name, &value))
    {
      const PluginSetting *row = known;

      while (row->name != NULL && !g_pattern_match_simple (row->name, name))
        row++;
      if (row->name == NULL || !g_variant_is_of_type (value, G_VARIANT_TYPE (row->type))
          || (row->is_valid != NULL && !row->is_valid (value)))
        g_string_append_printf (problems, "\nthe setting “%s” %s", name, row->complaint);
    }

  if (problems->len > 0)
    g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, problems->str + 1);

  return problems->len == 0;
}
