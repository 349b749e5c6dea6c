/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-field-private.h"
#include "mediator-validation.h"

G_BEGIN_DECLS

typedef struct
{
  const char *code;
  guint sorts;            /* a bit for each FieldSort that it can judge; all, only for `required` */
  const char *wrong_sort; /* the message for any other, untranslated */
} RuleType;

typedef struct
{
  const RuleType *type;
  char *field;
  guint index;       /* of its Field, among those that are read */
  gboolean is_first; /* of the rules for that field */
  char *message;

  /* What it accepts: a match, a choice, or else a number or length within the bounds. */
  GRegex *regex;
  GStrv choices;
  double min;
  double max;
} Rule;

/* It is fixed once it has been validated. */
struct _MediatorValidation
{
  GObject parent_instance;

  GPtrArray *field_tree;
  GArray *rules;
  GPtrArray *callbacks; /* MediatorHandler */
  MediatorHandler *reader;
  GString *problems;
  gboolean in_use;
};

extern const MediatorStepClass _mediator_validation_step;

G_END_DECLS
