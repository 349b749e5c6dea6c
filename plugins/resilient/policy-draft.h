/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-set.h"

G_BEGIN_DECLS

/* A strategy whose settings are being collected. */
typedef struct
{
  char *name;
  GObjectClass *klass;
  MediatorPreset *preset;
  GArray *settings; /* those that the file has */
} PolicyDraft;

PolicyDraft *policy_draft_new (const char *name, GType type, MediatorPreset *preset);
void policy_draft_free (PolicyDraft *self);
void policy_draft_list_keys (PolicyDraft *self, const char *prefix, GStrvBuilder *keys);
gboolean policy_draft_set (PolicyDraft *self,
                           const char *key,
                           const PolicyEntry *entry,
                           PolicyReport *report);
PolicyLayer *policy_draft_build (PolicyDraft *self,
                                 const Policy *policy,
                                 const PolicyLayer *previous,
                                 PolicyReport *report);
void policy_draft_renew (PolicyDraft *self, PolicyLayer *layer, const PolicyLayer *previous);

G_END_DECLS
