/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-coalesce.h"

#include "mediator-sharing-private.h"

/**
 * MediatorCoalesce:
 *
 * Lets sends of the same request that overlap share one run and its outcome.
 *
 * Two sends are the same if their kind, handler, key, items and request are.
 * An object can be compared if it is a [iface@Gio.File] or implements
 * [iface@Mediator.Identifiable]. At-most-once sends, notifications and streams
 * are never shared.
 *
 * Each sender keeps its own cancellable, deadline and context. The run is
 * cancelled when the last of them has left.
 *
 * Its event is `coalesce`, for each send that waits for another's run.
 *
 * Since: 1.1
 */

struct _MediatorCoalesce
{
  SharingStrategy sharing;

  FlightTable flights;
};

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorCoalesce,
                               mediator_coalesce,
                               MEDIATOR_TYPE_STRATEGY,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR,
                                                      _mediator_sharing_behavior_init))

static const MediatorSetting settings[] = {
  /**
   * MediatorCoalesce:identity:
   *
   * Answers with the value to compare in place of the request, or with none if
   * the send is not to be shared. Its failure ends the call.
   *
   * Since: 1.1
   */
  { "identity", MEDIATOR_SETTING_OBJECT, G_STRUCT_OFFSET (MediatorCoalesce, sharing.identity),
    .get_type = mediator_handler_get_type },
};

static void
coalesce_describe_state (MediatorStrategy *strategy, GVariantDict *state)
{
  FlightTable *flights = &MEDIATOR_COALESCE (strategy)->flights;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&flights->lock);

  g_variant_dict_insert (state, "running", "u", g_hash_table_size (flights->listed));
}

static void
mediator_coalesce_finalize (GObject *object)
{
  _mediator_flight_table_clear (&MEDIATOR_COALESCE (object)->flights);

  G_OBJECT_CLASS (mediator_coalesce_parent_class)->finalize (object);
}

static void
mediator_coalesce_class_init (MediatorCoalesceClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  mediator_strategy_class_define (strategy_class, "coalesce", NULL, settings,
                                  G_N_ELEMENTS (settings));
  strategy_class->describe_state = coalesce_describe_state;
  G_OBJECT_CLASS (klass)->finalize = mediator_coalesce_finalize;
}

static void
mediator_coalesce_init (MediatorCoalesce *self)
{
  _mediator_flight_table_init (&self->flights);
  self->sharing.flights = &self->flights;
}

/**
 * mediator_coalesce_new:
 *
 * Creates a strategy that shares runs between sends of equal requests.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.1
 */
MediatorCoalesce *
mediator_coalesce_new (void)
{
  return g_object_new (MEDIATOR_TYPE_COALESCE, NULL);
}
