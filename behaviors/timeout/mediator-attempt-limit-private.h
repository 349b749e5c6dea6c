/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The limit of an automatic timeout, learned from the attempts of one kind and handler.
 * Any thread may use it. All zero has learned nothing. */
typedef struct
{
  GTimeSpan slowest;  /* atomic */
  gint64 changed_at;  /* atomic */
  gboolean is_trying; /* atomic; whether an attempt is limited although nothing is known */

  /* Suspects are attempts that timed out, and may have hung or only been slow. */
  int n_suspects;             /* atomic */
  gint64 last_suspect_at;     /* atomic */
  GTimeSpan without_suspects; /* atomic; what @slowest would be without them */
} AttemptLimit;

GTimeSpan _mediator_attempt_limit_get (AttemptLimit *self);
GTimeSpan _mediator_attempt_limit_begin (AttemptLimit *self, gboolean *is_trial);
GTimeSpan _mediator_attempt_limit_discount (GTimeSpan took, GTimeSpan waited);
void _mediator_attempt_limit_learn (AttemptLimit *self, GTimeSpan took, gint64 now);
void _mediator_attempt_limit_add_suspect (AttemptLimit *self, GTimeSpan took, gint64 now);
void _mediator_attempt_limit_review_suspects (AttemptLimit *self,
                                              GTimeSpan took,
                                              gint64 now,
                                              gboolean is_their_retry);
void _mediator_attempt_limit_end_trial (AttemptLimit *self);

G_END_DECLS
