/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Who waits for a shared run, and so whether a cancellation may reach it. */

#include "mediator-flight-private.h"

void
_mediator_flight_table_init (FlightTable *self)
{
  g_mutex_init (&self->lock);
  self->listed = g_hash_table_new (_mediator_identity_hash, _mediator_identity_equal);
}

void
_mediator_flight_table_clear (FlightTable *self)
{
  g_hash_table_unref (self->listed);
  g_mutex_clear (&self->lock);
}

Flight *
_mediator_flight_table_find (FlightTable *self, const Identity *identity)
{
  return g_hash_table_lookup (self->listed, identity);
}

/* Lets the leader's cancellation through, or ends the run if the leader has left. */
static void
unshield_if_unwanted (Flight *self)
{
  if (!self->is_shielded || self->has_ended || self->followers.length > 0)
    return;

  self->is_shielded = FALSE;
  mediator_frame_unshield (self->run);
  if (self->leader_left)
    _mediator_flight_unlist (self);
}

/* From now on no send joins the flight, and its value is not kept. */
void
_mediator_flight_unlist (Flight *self)
{
  if (!self->is_listed)
    return;

  self->is_listed = FALSE;
  g_hash_table_remove (self->table->listed, self->identity);
  unshield_if_unwanted (self);
}

static int
compare_numbers (gconstpointer a, gconstpointer b)
{
  return ((const Flight *) a)->number < ((const Flight *) b)->number ? -1 : 1;
}

/* Oldest first: the order of a hash table would keep tests on a manual clock from repeating exactly. */
void
_mediator_flight_table_unlist (FlightTable *self, const Selection *selection)
{
  g_autoptr (GList) flights = g_list_sort (g_hash_table_get_values (self->listed), compare_numbers);

  for (GList *l = flights; l != NULL; l = l->next)
    {
      Flight *flight = l->data;

      if (_mediator_selection_matches (selection, flight->kind, flight->identity))
        _mediator_flight_unlist (flight);
    }
}

/* Lists a flight. No other with its identity may be listed. */
Flight *
_mediator_flight_new (FlightTable *table, const Identity *identity, MediatorFrame *leader)
{
  gsize size = _mediator_identity_get_size (identity);
  GMainContext *context = mediator_frame_get_context (leader);
  Flight *self = g_malloc (sizeof (Flight) + size);

  *self = (Flight){
    .table = table,
    .identity = memcpy (self + 1, identity, size),
    .step = mediator_frame_get_step (leader),
    .kind = mediator_frame_get_kind (leader),
    .context = context != NULL ? g_main_context_ref (context) : NULL,
    .thread = g_thread_self (),
    .number = table->n_made++,
    .is_listed = TRUE,
  };

  g_atomic_ref_count_init (&self->ref_count);
  g_hash_table_insert (table->listed, self->identity, self);

  return self;
}

static gboolean
shield (Flight *self)
{
  if (!self->is_shielded && self->run != NULL)
    self->is_shielded = mediator_frame_shield (self->run);

  return self->is_shielded || self->run == NULL;
}

/* @run is detached. A flight whose leader has left by now is a refresh, which is shielded for its own sake. */
void
_mediator_flight_begin (Flight *self, MediatorFrame *run)
{
  self->run = run;
  if ((self->followers.length > 0 || self->leader_left) && !shield (self))
    _mediator_flight_end (self);
}

/* Returns a reference, or %NULL if the run is being cancelled. @follower has the frame as its data. */
Flight *
_mediator_flight_join (Flight *self, GList *follower)
{
  if (!shield (self))
    return NULL;

  g_mutex_lock (&self->followers_lock);
  g_queue_push_tail_link (&self->followers, follower);
  g_mutex_unlock (&self->followers_lock);
  g_atomic_ref_count_inc (&self->ref_count);

  return self;
}

void
_mediator_flight_leave (Flight *self, GList *follower)
{
  g_mutex_lock (&self->followers_lock);
  g_queue_unlink (&self->followers, follower);
  g_mutex_unlock (&self->followers_lock);

  unshield_if_unwanted (self);
}

/* Wakes the followers, which take the flight's outcome or start over. */
void
_mediator_flight_end (Flight *self)
{
  if (self->has_ended)
    return;

  self->has_ended = TRUE;
  self->run = NULL;
  _mediator_flight_unlist (self);

  for (GList *l = self->followers.head; l != NULL; l = l->next)
    mediator_frame_wake (l->data);
}

/* The handler's call is locked, which the table's lock must never wait behind. */
void
_mediator_flight_report_progress (Flight *self, gint64 amount, gint64 total)
{
  g_mutex_lock (&self->followers_lock);
  for (GList *l = self->followers.head; l != NULL; l = l->next)
    mediator_frame_report_progress (l->data, amount, total);
  g_mutex_unlock (&self->followers_lock);
}

void
_mediator_flight_unref (Flight *self)
{
  if (!g_atomic_ref_count_dec (&self->ref_count))
    return;

  g_clear_pointer (&self->context, g_main_context_unref);
  g_clear_pointer (&self->outcome, mediator_outcome_free);
  g_mutex_clear (&self->followers_lock);
  g_free (self);
}
