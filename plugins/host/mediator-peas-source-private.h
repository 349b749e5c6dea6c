/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

#if PEAS_API == 1
#include <libpeas/peas.h>
#define PYTHON_LOADER "python3"
#else
#include <libpeas.h>
#define PYTHON_LOADER "python"
#endif

#include "mediator-peas-manifest-private.h"

G_BEGIN_DECLS

MediatorPlugin *
_mediator_peas_create_from_engine (PeasEngine *engine, PeasPluginInfo *info, GError **error);
MediatorPlugin *_mediator_peas_create_from_manifest (PeasEngine *engine,
                                                     const Manifest *manifest,
                                                     GStrv search_path,
                                                     GError **error);

/* Returns the folder of an alias for a Python plugin that libpeas could not load
 * as it is. The alias has the folder's name. */
char *_mediator_peas_alias_create (const Manifest *manifest, GError **error);
void _mediator_peas_alias_remove (const char *path);

G_END_DECLS
