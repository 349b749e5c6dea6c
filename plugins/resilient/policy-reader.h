/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The stages of reading a file, which policy-reader.c goes through. */

#pragma once

#include "policy-set.h"

G_BEGIN_DECLS

typedef struct
{
  PolicySet *set;
  const PolicySet *previous;
  PolicyReadFlags flags;
  PolicyReport *report;
  guint n_patterns;
  guint n_layers;

  /* Of the policy being read. */
  Policy *policy;
  MediatorPreset *preset;
  const char *preset_name;
  GHashTable *unknown;   /* the names of listed strategies that have been complained of */
  gboolean has_bad_list; /* so a key may be for a strategy that was meant to be listed */
} PolicyReader;

PolicySet *policy_set_new (const char *label);
Policy *policy_set_add (PolicySet *self, const PolicyPlace *place);
void policy_add_layer (Policy *self, const char *name, GType type, const char *preset);

void policy_read_groups (PolicyReader *reader, const char *text, gsize length);
void policy_link_likes (PolicyReader *reader);
void policy_build_layers (PolicyReader *reader);
void policy_mark_reordered (Policy *self, const Policy *previous);

GType policy_find_type (const char *name, GError **error);
MediatorPreset *policy_find_preset (const char *text, const char **name, GError **error);

G_END_DECLS
