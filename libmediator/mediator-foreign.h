/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#if !defined(MEDIATOR_INSIDE) && !defined(MEDIATOR_COMPILATION)
#error "Only <mediator.h> can be included directly."
#endif

#include "mediator-types.h"

G_BEGIN_DECLS

/**
 * MediatorFailureClass:
 * @MEDIATOR_FAILURE_CLASS_UNKNOWN: neither of the others. By default it is
 *   repeated, and counts against a circuit.
 * @MEDIATOR_FAILURE_CLASS_PERMANENT: the request's or the program's fault. By
 *   default it is not repeated, and does not count against a circuit.
 * @MEDIATOR_FAILURE_CLASS_TRANSIENT: known to pass, such as a refused connection
 *
 * Whose fault a failure is.
 *
 * Since: 1.1
 */
typedef enum
{
  MEDIATOR_FAILURE_CLASS_UNKNOWN,
  MEDIATOR_FAILURE_CLASS_PERMANENT,
  MEDIATOR_FAILURE_CLASS_TRANSIENT,
} MediatorFailureClass;

#define MEDIATOR_TYPE_FOREIGN (mediator_foreign_get_type ())
MEDIATOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (MediatorForeign, mediator_foreign, MEDIATOR, FOREIGN, GObject)

struct _MediatorForeignClass
{
  GObjectClass parent_class;
};

MEDIATOR_AVAILABLE_IN_ALL
MediatorForeign *mediator_foreign_new (const char *language, const char *const *class_names);
MEDIATOR_AVAILABLE_IN_ALL
const char *mediator_foreign_get_language (MediatorForeign *self);
MEDIATOR_AVAILABLE_IN_ALL
const char *const *mediator_foreign_get_class_names (MediatorForeign *self);
MEDIATOR_AVAILABLE_IN_ALL
gboolean mediator_foreign_is_a (MediatorForeign *self, const char *class_name);
MEDIATOR_AVAILABLE_IN_1_1
void mediator_foreign_set_failure (MediatorForeign *self,
                                   MediatorFailureClass failure_class,
                                   guint http_status);
MEDIATOR_AVAILABLE_IN_1_1
MediatorFailureClass mediator_foreign_get_failure_class (MediatorForeign *self);

G_END_DECLS
