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

GPtrArray *_mediator_peas_manifest_scan (const char *const *search_path);
Manifest *_mediator_peas_manifest_find (const char *const *search_path, const char *name);
char *_mediator_peas_manifest_dup (const Manifest *self, const char *key);
void _mediator_peas_manifest_free (Manifest *self);
char *_mediator_peas_dup_installed_folder (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Manifest, _mediator_peas_manifest_free)

G_END_DECLS
