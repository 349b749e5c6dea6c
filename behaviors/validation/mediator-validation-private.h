/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-field-private.h"
#include "mediator-validation.h"

G_BEGIN_DECLS

typedef struct _Rule Rule;

struct _Rule
{
  char *field;
  guint index;       /* of its Field, among those that are read */
  gboolean is_first; /* of the rules for that field */
  const char *code;
  char *message;

  guint sorts;            /* a bit for each FieldSort that it can judge */
  const char *wrong_sort; /* the message for any other */
  gboolean (*holds) (const Rule *self, const Field *field);

  double min;
  double max;
  GRegex *regex;
  GStrv choices;
};

/* It is fixed once it has been validated. */
struct _MediatorValidation
{
  GObject parent_instance;

  FieldTree *fields;
  GArray *rules;
  GPtrArray *callbacks; /* MediatorHandler */
  MediatorHandler *reader;
  GString *problems;
  gboolean in_use;
};

extern const MediatorStepClass _mediator_validation_step;

G_END_DECLS
