/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

G_BEGIN_DECLS

/* A setting that a plugin takes. A list of them ends with one that has no name, whose
 * complaint is for a setting that is not in the list. */
typedef struct
{
  const char *name; /* or a glob */
  const char *type; /* a GVariant type string */
  const char *complaint;
  gboolean (*is_valid) (GVariant *value); /* %NULL if any value of the type is */
} PluginSetting;

gboolean plugin_settings_check (GVariant *settings, const PluginSetting *known, GError **error);

G_END_DECLS
