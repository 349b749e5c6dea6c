/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A send gets its number when it is made, and its name when it arrives at the
 * strategy, since a step on the way may set its key. That step may also hold it
 * up, so a turn that has ended stays listed until all earlier ones have arrived. */

#include "mediator-turns-private.h"

struct _MediatorTurns
{
  GObject parent_instance;

  GMutex lock; /* also for the turns */
  guint64 n_made;
  GHashTable *newest; /* the set of the newest Turn of each name */
  GQueue queue;       /* the oldest turn that is on its way, and the later ones that still matter */
};

struct _Turn
{
  MediatorTurns *turns;
  guint64 number;
  char *name;          /* its kind and key */
  gpointer subscriber; /* of a notification */
  guint hash;
  MediatorFrame *frame; /* the strategy's, while the send is there */
  GList link;           /* its data is set while it is in the queue */
  gboolean is_listed;
  gboolean is_running;
  gboolean is_superseded;
  gboolean has_ended;
  gboolean is_released;
};

G_DEFINE_FINAL_TYPE (MediatorTurns, _mediator_turns, G_TYPE_OBJECT)

static guint
turn_hash (gconstpointer self)
{
  return ((const Turn *) self)->hash;
}

static gboolean
turn_equal (gconstpointer a, gconstpointer b)
{
  const Turn *self = a, *other = b;

  return a == b || (self->subscriber == other->subscriber && g_str_equal (self->name, other->name));
}

static void
unlist (Turn *self)
{
  if (self->is_listed)
    g_hash_table_remove (self->turns->newest, self);
  self->is_listed = FALSE;
}

static void
free_if_unused (Turn *self)
{
  if (!self->is_released || self->link.data != NULL)
    return;

  g_free (self->name);
  g_free (self);
}

static void
dequeue (Turn *self)
{
  if (self->link.data == NULL)
    return;

  g_queue_unlink (&self->turns->queue, &self->link);
  self->link.data = NULL;
  if (self->has_ended)
    unlist (self);
}

static void
trim_queue (MediatorTurns *self)
{
  Turn *oldest;

  while ((oldest = g_queue_peek_head (&self->queue)) != NULL && oldest->name != NULL)
    {
      dequeue (oldest);
      free_if_unused (oldest);
    }
}

static void
supersede (Turn *self)
{
  if (self->frame != NULL && self->is_running)
    mediator_frame_cut_short (self->frame);
  else if (self->frame != NULL)
    mediator_frame_wake (self->frame);

  self->is_superseded = TRUE;
  self->frame = NULL;
  unlist (self);
  dequeue (self);
}

/* Release it while @turns lives. */
Turn *
_mediator_turn_new (MediatorTurns *turns)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns->lock);
  Turn *self = g_new (Turn, 1);

  *self = (Turn){ turns, turns->n_made++, .link = { self } };
  g_queue_push_tail_link (&turns->queue, &self->link);

  return self;
}

/* Supersedes the earlier of this turn and the newest with the same kind, key and
 * @subscriber. From then on that wakes @frame, or cuts it short once it has started.
 * A step outside may have a send arrive again, and the first name then stands. */
void
_mediator_turn_arrive (Turn *self, gpointer subscriber, MediatorFrame *frame)
{
  MediatorTurns *turns = self->turns;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns->lock);
  Turn *rival;

  self->frame = self->is_superseded ? NULL : frame;
  self->is_running = FALSE;
  if (self->name != NULL || self->has_ended)
    return;

  /* The separator is not UTF-8, and so is in no kind's name. A %NULL key ends the list. */
  self->name = g_strconcat (mediator_kind_get_name (mediator_frame_get_kind (frame)), "\xff",
                            mediator_frame_get_key (frame), NULL);
  self->subscriber = subscriber;
  self->hash = g_str_hash (self->name);

  rival = g_hash_table_lookup (turns->newest, self);
  if (rival != NULL)
    {
      supersede (rival->number < self->number ? rival : self);
      free_if_unused (rival);
    }
  if (!self->is_superseded)
    self->is_listed = g_hash_table_add (turns->newest, self);

  trim_queue (turns);
}

/* Returns %FALSE if it has been superseded. */
gboolean
_mediator_turn_start (Turn *self, MediatorFrame *frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->turns->lock);

  self->is_running |= self->frame == frame;

  return !self->is_superseded;
}

/* Lets go of @frame, which is about to answer. Returns whether it has been superseded. */
gboolean
_mediator_turn_leave (Turn *self, MediatorFrame *frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->turns->lock);

  if (self->frame == frame)
    self->frame = NULL;

  return self->is_superseded;
}

static void
end (Turn *self)
{
  self->has_ended = TRUE;
  if (self->link.data == NULL)
    unlist (self);
  else if (self->name == NULL)
    {
      dequeue (self);
      trim_queue (self->turns);
    }
}

/* Returns whether it has been superseded. */
gboolean
_mediator_turn_end (Turn *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->turns->lock);

  end (self);

  return self->is_superseded;
}

void
_mediator_turn_release (Turn *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->turns->lock);

  end (self);
  self->is_released = TRUE;
  free_if_unused (self);
}

static void
mediator_turns_finalize (GObject *object)
{
  g_hash_table_unref (MEDIATOR_TURNS (object)->newest);
  g_mutex_clear (&MEDIATOR_TURNS (object)->lock);

  G_OBJECT_CLASS (_mediator_turns_parent_class)->finalize (object);
}

static void
_mediator_turns_class_init (MediatorTurnsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_turns_finalize;
}

static void
_mediator_turns_init (MediatorTurns *self)
{
  g_mutex_init (&self->lock);
  self->newest = g_hash_table_new (turn_hash, turn_equal);
}
