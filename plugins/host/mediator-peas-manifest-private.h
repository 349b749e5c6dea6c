/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* A .plugin file. */
typedef struct
{
  char *name;
  char *path;
  char *folder;
  GKeyFile *keys;
  GError *problem; /* set if libpeas would not take the file */
} Manifest;

GHashTable *_mediator_peas_manifest_scan (GStrv search_path);
char *_mediator_peas_manifest_dup (const Manifest *self, const char *key);
char *_mediator_peas_dup_installed_folder (void);

G_END_DECLS
