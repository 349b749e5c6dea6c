/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#if !defined(MEDIATOR_BEHAVIORS_INSIDE) && !defined(MEDIATOR_COMPILATION)
#error "Only <mediator-behaviors.h> can be included directly."
#endif

#include "mediator-setting.h"

G_BEGIN_DECLS

#define MEDIATOR_TYPE_STRATEGY (mediator_strategy_get_type ())
MEDIATOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (MediatorStrategy, mediator_strategy, MEDIATOR, STRATEGY, GObject)

/**
 * MediatorWorstCase:
 * @latency: the longest that one request can take, in microseconds, or %MEDIATOR_NEVER if nothing bounds it
 * @calls: the most times that it can start the handler, or %MEDIATOR_UNLIMITED
 *
 * The most that one request can cost beneath some point of a route. A bare
 * handler's is %MEDIATOR_NEVER and 1.
 *
 * Since: 1.0
 */
typedef struct
{
  gint64 latency;
  int calls;
} MediatorWorstCase;

/**
 * MediatorStrategyClass:
 * @parent_class: the parent class
 * @check: adds a `{ss}` of setting and complaint for each problem that no range can express
 * @describe_state: adds the live state to a dictionary
 * @adopt: takes over the state of the strategy that this one replaces, before either is used again
 * @apply_worst_case: turns the worst case inside the strategy into the one outside it
 *
 * The functions of a [class@Mediator.Strategy]. All are optional.
 *
 * Since: 1.0
 */
struct _MediatorStrategyClass
{
  GObjectClass parent_class;

  void (*check) (MediatorStrategy *self, GVariantBuilder *problems);
  void (*describe_state) (MediatorStrategy *self, GVariantDict *state);
  void (*adopt) (MediatorStrategy *self, MediatorStrategy *previous);
  void (*apply_worst_case) (MediatorStrategy *self, MediatorWorstCase *worst_case);

  /*< private >*/
  const char *type_name;
  gconstpointer step;
  gconstpointer settings;
  guint n_settings;
  gboolean outermost_only;
  gboolean passive; /* it only watches, so it may stand outside one that must be outermost */
  gpointer padding[4];
};

MEDIATOR_AVAILABLE_IN_ALL
const char *mediator_strategy_get_name (MediatorStrategy *self);
MEDIATOR_AVAILABLE_IN_ALL
const char *mediator_strategy_get_type_name (MediatorStrategy *self);
MEDIATOR_AVAILABLE_IN_ALL
GVariant *mediator_strategy_find_problems (MediatorStrategy *self);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_adopt (MediatorStrategy *self, MediatorStrategy *previous);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_apply_worst_case (MediatorStrategy *self, MediatorWorstCase *worst_case);

/**
 * MediatorEventFunc:
 * @event: what a strategy has done
 * @user_data: (closure): the data given with the function
 *
 * Gets the events of every strategy, on any thread.
 *
 * Since: 1.1
 */
typedef void (*MediatorEventFunc) (const MediatorEvent *event, gpointer user_data);

MEDIATOR_AVAILABLE_IN_1_1
void mediator_set_event_func (MediatorEventFunc func, gpointer user_data, GDestroyNotify destroy);

MEDIATOR_AVAILABLE_IN_ALL
void
mediator_strategy_warn_once (MediatorStrategy *self, const MediatorStep *step, const char *problem);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_class_define (MediatorStrategyClass *klass,
                                     const char *type_name,
                                     const MediatorStepClass *step,
                                     const MediatorSetting *settings,
                                     guint n_settings);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_class_require_outermost (MediatorStrategyClass *klass);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_get_setting (GObject *object, guint id, GValue *value, GParamSpec *pspec);

MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_report (MediatorStrategy *self, MediatorFrame *frame, MediatorEvent *event);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_report_rejection (MediatorStrategy *self,
                                         MediatorFrame *frame,
                                         const MediatorOutcome *rejection);
MEDIATOR_AVAILABLE_IN_ALL
void
mediator_strategy_queue_event (MediatorStrategy *self, MediatorFrame *frame, MediatorEvent *event);
MEDIATOR_AVAILABLE_IN_ALL
void mediator_strategy_flush_events (MediatorStrategy *self);

G_END_DECLS
