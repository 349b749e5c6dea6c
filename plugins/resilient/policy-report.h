/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define POLICY_MAX_PROBLEMS 100

/* Where something is in a file. A part that does not apply is zero. */
typedef struct
{
  guint line;
  const char *group;
  const char *key;
} PolicyPlace;

/* Collects all that is wrong with one file. It starts as `{ label }`. */
typedef struct
{
  const char *label;
  /* Once it is closed it takes no more, and reading stops, so that junk is refused quickly. */
  gboolean is_closed;
  guint n_problems;
  char *problems[POLICY_MAX_PROBLEMS + 2]; /* in the order of their lines; null-terminated */
  guint lines[POLICY_MAX_PROBLEMS];
} PolicyReport;

void policy_report_clear (PolicyReport *self);
void policy_report_add (PolicyReport *self, const PolicyPlace *place, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
void policy_report_take (PolicyReport *self, const PolicyPlace *place, GError **error);
gboolean policy_report_check (PolicyReport *self, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PolicyReport, policy_report_clear)

G_END_DECLS
