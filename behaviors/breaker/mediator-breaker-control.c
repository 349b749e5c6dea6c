/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Listing, isolating and resetting circuits by hand. */

#include "mediator-breaker-private.h"
#include "mediator-setting-private.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  char *partition;
  MediatorCircuitState state;
  guint consecutive_failures;
  GTimeSpan open_left;
  GVariant *failure;
} Reading;

typedef struct
{
  const CircuitLimits *limits;
  gint64 now;
  GArray *readings;
} Survey;

static void
reading_clear (gpointer data)
{
  Reading *self = data;

  g_free (self->partition);
  g_clear_pointer (&self->failure, g_variant_unref);
}

/* It only copies each circuit, since sends are locked out of the table meanwhile. */
static void
read_circuit (gpointer state, gpointer data)
{
  const SharedCircuit *shared = state;
  Survey *survey = data;
  const Circuit *circuit = _mediator_shared_circuit_lock (state);
  const char *partition = _mediator_partition_get_name (state);
  Reading reading = { NULL, circuit->state, circuit->consecutive_failures,
                      _mediator_circuit_get_open_left (circuit, survey->limits, survey->now) };

  if ((circuit->state == MEDIATOR_CIRCUIT_OPEN || circuit->state == MEDIATOR_CIRCUIT_HALF_OPEN)
      && shared->failure != NULL)
    reading.failure = g_variant_ref (shared->failure);
  _mediator_shared_circuit_unlock (state);

  if (reading.state == MEDIATOR_CIRCUIT_CLOSED
      && g_strcmp0 (partition, MEDIATOR_PARTITION_OVERFLOW) == 0)
    return;

  reading.partition = g_strdup (partition);
  g_array_append_val (survey->readings, reading);
}

static int
compare_readings (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (((const Reading *) a)->partition, ((const Reading *) b)->partition);
}

static GVariant *
describe_reading (const Reading *self, gboolean all_are_isolated)
{
  g_autoptr (GVariantDict) dict = g_variant_dict_new (NULL);
  MediatorCircuitState state = all_are_isolated ? MEDIATOR_CIRCUIT_ISOLATED : self->state;

  if (self->partition != NULL)
    g_variant_dict_insert (dict, "partition",
                           g_utf8_validate (self->partition, -1, NULL) ? "s" : "^ay",
                           self->partition);
  g_variant_dict_insert (dict, "state", "s", _mediator_circuit_state_get_nick (state));

  if (state == MEDIATOR_CIRCUIT_CLOSED && self->consecutive_failures > 0)
    g_variant_dict_insert (dict, "consecutive-failures", "u", self->consecutive_failures);
  if (state == MEDIATOR_CIRCUIT_OPEN)
    g_variant_dict_insert (dict, "open-left-ms", "i", _mediator_span_to_ms (self->open_left));
  if (self->failure != NULL && !all_are_isolated)
    g_variant_dict_insert_value (dict, "failure", self->failure);

  return g_variant_dict_end (dict);
}

/**
 * mediator_breaker_describe_circuits:
 * @self: a breaker
 * @clock: (nullable): the clock of its sends, or %NULL for the default one
 *
 * Lists the circuit for calls that have no partition, and then those of the
 * partitions by name. With a store they are as this process last heard of them.
 *
 * Each has a `state`, and where they apply a `partition` (a string, or a
 * bytestring if it is not UTF-8), `consecutive-failures`, `open-left-ms`, and
 * the `failure` that opened it, as [func@Mediator.failure_describe] gives it.
 *
 * Returns: (transfer full): an `aa{sv}`
 *
 * Since: 1.1
 */
GVariant *
mediator_breaker_describe_circuits (MediatorBreaker *self, MediatorClock *clock)
{
  GVariantBuilder circuits = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  g_autoptr (GArray) readings = g_array_new (FALSE, FALSE, sizeof (Reading));
  Survey survey = { .readings = readings };

  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), NULL);
  g_return_val_if_fail (clock == NULL || MEDIATOR_IS_CLOCK (clock), NULL);

  survey.limits = &_mediator_breaker_get_current (self)->limits;
  survey.now = mediator_clock_get_boot_time (clock != NULL ? clock : mediator_clock_get_default ());
  g_array_set_clear_func (readings, reading_clear);
  _mediator_partitions_foreach (self->own->circuits, read_circuit, &survey);
  g_array_sort (readings, compare_readings);

  for (guint i = 0; i < readings->len; i++)
    g_variant_builder_add_value (
        &circuits,
        describe_reading (&g_array_index (readings, Reading, i),
                          g_array_index (readings, Reading, 0).state == MEDIATOR_CIRCUIT_ISOLATED));

  return g_variant_ref_sink (g_variant_builder_end (&circuits));
}

static void
force_state (MediatorBreaker *self, SharedCircuit *circuit, MediatorCircuitState state)
{
  _mediator_circuit_enter (_mediator_shared_circuit_lock (circuit), state, 0);
  _mediator_breaker_unlock_circuit (self, circuit, NULL, NULL);
}

/**
 * mediator_breaker_isolate:
 * @self: a breaker
 *
 * Refuses the calls of every partition as `circuit-isolated`, until
 * [method@Mediator.Breaker.reset]. Others that share its store are not affected.
 *
 * Since: 1.0
 */
void
mediator_breaker_isolate (MediatorBreaker *self)
{
  g_return_if_fail (MEDIATOR_IS_BREAKER (self));

  self = _mediator_breaker_get_current (self);
  force_state (self, self->own->unnamed, MEDIATOR_CIRCUIT_ISOLATED);
  mediator_strategy_flush_events (MEDIATOR_STRATEGY (self));
}

static gboolean
check_has_partitions (MediatorBreaker *self, GError **error)
{
  if (self->partition == MEDIATOR_PARTITION_NONE)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                         _ ("The breaker has no partitions"));

  return self->partition != MEDIATOR_PARTITION_NONE;
}

/**
 * mediator_breaker_isolate_partition:
 * @self: a breaker
 * @partition: a kind or key, which need not have had a call
 * @error: return location for an error
 *
 * Refuses the calls of one partition as `circuit-isolated`, until it or the whole
 * breaker is reset. Others that share the breaker's store are not affected.
 *
 * This fails if the breaker has no partitions, or if @partition is new and
 * [property@Mediator.Breaker:max-partitions] others are in use or isolated.
 *
 * Returns: %TRUE on success
 *
 * Since: 1.1
 */
gboolean
mediator_breaker_isolate_partition (MediatorBreaker *self, const char *partition, GError **error)
{
  SharedCircuit *circuit;

  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), FALSE);
  g_return_val_if_fail (partition != NULL, FALSE);

  self = _mediator_breaker_get_current (self);
  if (!check_has_partitions (self, error))
    return FALSE;

  circuit = _mediator_partitions_acquire (self->own->circuits, partition);
  if (g_str_equal (_mediator_partition_get_name (circuit), MEDIATOR_PARTITION_OVERFLOW)
      && !g_str_equal (partition, MEDIATOR_PARTITION_OVERFLOW))
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
          _ ("The breaker has no room for another partition; raise max-partitions"));
      return FALSE;
    }

  force_state (self, circuit, MEDIATOR_CIRCUIT_ISOLATED);
  _mediator_partition_release (circuit);
  mediator_strategy_flush_events (MEDIATOR_STRATEGY (self));

  return TRUE;
}

static void
force_closed (gpointer circuit, gpointer breaker)
{
  force_state (breaker, circuit, MEDIATOR_CIRCUIT_CLOSED);
}

/**
 * mediator_breaker_reset:
 * @self: a breaker
 *
 * Closes every circuit with clean counts, in its store too. Calls that are
 * running no longer count.
 *
 * Since: 1.0
 */
void
mediator_breaker_reset (MediatorBreaker *self)
{
  MediatorBreakerStore *store;

  g_return_if_fail (MEDIATOR_IS_BREAKER (self));

  self = _mediator_breaker_get_current (self);
  store = _mediator_store_choice_get (&self->store);
  for (GSList *l = g_atomic_pointer_get (&self->own->policies); store != NULL && l != NULL;
       l = l->next)
    mediator_breaker_store_reset (store, self, l->data);

  _mediator_partitions_foreach (self->own->circuits, force_closed, self);
  mediator_strategy_flush_events (MEDIATOR_STRATEGY (self));
}

static gboolean
reset_in_store (MediatorBreaker *self, const char *partition, GError **error)
{
  g_autofree char *digest = _mediator_partition_digest_if_long (partition);
  MediatorBreakerStore *store = _mediator_store_choice_get (&self->store);

  for (GSList *l = g_atomic_pointer_get (&self->own->policies); store != NULL && l != NULL;
       l = l->next)
    {
      if (!mediator_breaker_store_reset_partition (store, self, l->data,
                                                   digest != NULL ? digest : partition, error))
        return FALSE;
    }

  return TRUE;
}

/**
 * mediator_breaker_reset_partition:
 * @self: a breaker
 * @partition: a kind or key
 * @error: return location for an error
 *
 * Closes the circuit of one partition with clean counts, in the breaker's store
 * too. Its calls that are running no longer count.
 *
 * This fails if the breaker has no partitions or is isolated as a whole. It also
 * fails if the store cannot be told, though the partition's isolation ends even then.
 *
 * Returns: %TRUE on success
 *
 * Since: 1.1
 */
gboolean
mediator_breaker_reset_partition (MediatorBreaker *self, const char *partition, GError **error)
{
  gboolean is_reset;

  g_return_val_if_fail (MEDIATOR_IS_BREAKER (self), FALSE);
  g_return_val_if_fail (partition != NULL, FALSE);

  self = _mediator_breaker_get_current (self);
  if (!check_has_partitions (self, error))
    return FALSE;
  if (mediator_breaker_get_state (self) == MEDIATOR_CIRCUIT_ISOLATED)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _ ("The whole breaker is isolated, so it must be reset as a whole"));
      return FALSE;
    }

  is_reset = reset_in_store (self, partition, error);
  _mediator_partitions_read (self->own->circuits, partition, force_closed, self);
  mediator_strategy_flush_events (MEDIATOR_STRATEGY (self));

  return is_reset;
}
