/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An automatic timeout learns a limit for each kind and handler. A route cannot keep it, since it
 * is made anew after a registration, and for each nested send during a drain. So the handler
 * keeps a table of such lessons, and each goes when its handler or its timeout does. */

#include "mediator-lessons-private.h"

#include "mediator-steps-private.h"

/* For one handler, since a subscriber may hear of any number of classes. Further kinds share one. */
#define MAX_LESSONS 4096

typedef struct
{
  Lessons *learner;
  char *kind;
  GHashTable *table; /* that it is in */
  GList link;        /* in @learner */
  AttemptLimit limit;
} Lesson;

/* For every table and every Lessons. No send takes it, unless that makes a route. */
static GMutex lock;

static guint
lesson_hash (gconstpointer data)
{
  const Lesson *self = data;

  return g_str_hash (self->kind) ^ g_direct_hash (self->learner);
}

static gboolean
lesson_equal (gconstpointer a, gconstpointer b)
{
  const Lesson *one = a, *other = b;

  return one->learner == other->learner && g_str_equal (one->kind, other->kind);
}

static void
lesson_free (gpointer data)
{
  Lesson *self = data;

  g_queue_unlink (self->learner, &self->link);
  g_free (self->kind);
  g_free (self);
}

static void
table_free (gpointer table)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_hash_table_unref (table);
}

/* Returns the object that keeps the lesson of the timeout's @step. The route holds it. */
static GObject *
find_keeper (const MediatorStep *step)
{
  const MediatorStep *last = step;
  gpointer end;

  while (mediator_step_get_inner (last) != NULL)
    last = mediator_step_get_inner (last);
  end = mediator_step_get_behavior (last);

  /* Each send of a pipeline brings its own handler, but the pipeline has a kind of its own. */
  if (end == NULL)
    return G_OBJECT (mediator_route_get_kind (mediator_step_get_route (step)));

  /* The route of a publish ends in no handler, and its kind may be made anew with it. */
  return MEDIATOR_IS_KIND (end) ? mediator_step_get_behavior (step) : end;
}

static GHashTable *
ensure_table (GObject *keeper)
{
  GQuark quark = g_quark_from_static_string ("mediator-timeout-lessons");
  GHashTable *table = g_object_get_qdata (keeper, quark);

  if (table == NULL)
    {
      table = g_hash_table_new_full (lesson_hash, lesson_equal, lesson_free, NULL);
      g_object_set_qdata_full (keeper, quark, table, table_free);
    }

  return table;
}

/* Returns the limit for the timeout's @step. It lasts at least as long as that step's route. */
AttemptLimit *
_mediator_lessons_ensure (Lessons *self, const MediatorStep *step)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GHashTable *table = ensure_table (find_keeper (step));
  Lesson wanted = { self, (char *) _mediator_step_get_kind_name (step), table };
  Lesson *lesson;

  if (g_hash_table_size (table) >= MAX_LESSONS && !g_hash_table_contains (table, &wanted))
    wanted.kind = (char *) "";

  lesson = g_hash_table_lookup (table, &wanted);
  if (lesson == NULL)
    {
      lesson = g_memdup2 (&wanted, sizeof wanted);
      lesson->kind = g_strdup (wanted.kind);
      lesson->link.data = lesson;
      g_queue_push_tail_link (self, &lesson->link);
      g_hash_table_add (table, lesson);
    }

  return &lesson->limit;
}

/* Returns 0 while nothing is known. */
GTimeSpan
_mediator_lessons_get_longest (Lessons *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GTimeSpan longest = 0;

  for (const GList *l = self->head; l != NULL; l = l->next)
    longest = MAX (longest, _mediator_attempt_limit_get (&((Lesson *) l->data)->limit));

  return longest;
}

void
_mediator_lessons_clear (Lessons *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Lesson *lesson;

  while ((lesson = g_queue_peek_head (self)) != NULL)
    g_hash_table_remove (lesson->table, lesson);
}
