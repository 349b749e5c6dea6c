/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-circuits.h"

static void
circuit_free (gpointer data)
{
  g_free (((RedisCircuit *) data)->name);
  g_free (data);
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return strcmp (a, b);
}

void
redis_circuits_init (RedisCircuits *self)
{
  *self = (RedisCircuits){ .by_name = g_tree_new_full (compare_names, NULL, NULL, circuit_free),
                           .max = 1 };
}

void
redis_circuits_clear (RedisCircuits *self)
{
  g_tree_unref (self->by_name);
}

RedisCircuit *
redis_circuits_find (RedisCircuits *self, const char *name)
{
  return g_tree_lookup (self->by_name, name);
}

static GQueue *
get_queue (RedisCircuits *self, const RedisCircuit *circuit)
{
  return circuit->state == MEDIATOR_CIRCUIT_CLOSED ? &self->closed : &self->tripped;
}

void
redis_circuits_set_state (RedisCircuits *self, RedisCircuit *circuit, MediatorCircuitState state)
{
  if (circuit->state != state)
    circuit->changed_at = g_get_monotonic_time ();

  g_queue_unlink (get_queue (self, circuit), &circuit->link);
  circuit->state = state;
  g_queue_push_tail_link (get_queue (self, circuit), &circuit->link);
}

RedisCircuit *
redis_circuits_touch (RedisCircuits *self, const char *name)
{
  RedisCircuit *circuit = redis_circuits_find (self, name);

  if (circuit != NULL)
    {
      redis_circuits_set_state (self, circuit, circuit->state);
      return circuit;
    }

  while (self->closed.length + self->tripped.length >= self->max)
    {
      circuit =
          g_queue_pop_head_link (self->closed.length > 0 ? &self->closed : &self->tripped)->data;
      g_tree_remove (self->by_name, circuit->name);
    }

  circuit = g_new0 (RedisCircuit, 1);
  circuit->name = g_strdup (name);
  circuit->link.data = circuit;
  g_tree_insert (self->by_name, circuit->name, circuit);
  g_queue_push_tail_link (&self->closed, &circuit->link);

  return circuit;
}
