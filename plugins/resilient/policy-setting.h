/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "policy-set.h"

G_BEGIN_DECLS

gboolean policy_setting_is_writable (GParamSpec *pspec);
gboolean policy_setting_is_duration (GParamSpec *pspec);
char *policy_setting_get_key (GParamSpec *pspec);
GParamSpec *policy_setting_find (GObjectClass *klass, const char *key);
double policy_setting_get_number (const GValue *value);
gboolean policy_setting_parse (GParamSpec *pspec,
                               const PolicyEntry *entry,
                               const GValue *preset,
                               GValue *value,
                               GError **error);
char *policy_setting_format (MediatorBehavior *behavior, GParamSpec *pspec);

char *policy_effect_find_obstacle (MediatorBehavior *behavior, const char *property);

G_END_DECLS
