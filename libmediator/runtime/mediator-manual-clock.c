/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-manual-clock-private.h"

#include "mediator-scheduler-private.h"
#include "mediator-watchdog-private.h"

/**
 * MediatorManualClock:
 *
 * A clock that stands still until it is moved, for tests and simulations.
 *
 * It starts at 0, and its random numbers come from a seed. Moving it fires the
 * timers on the way, each at its own time, and after each one lets the async
 * sends of the thread-default main context do what has become due. A blocking
 * send that can only wait moves the clock by itself.
 *
 * Since: 1.0
 */

G_DEFINE_FINAL_TYPE (MediatorManualClock, mediator_manual_clock, MEDIATOR_TYPE_CLOCK)

static void
mediator_manual_clock_finalize (GObject *object)
{
  MediatorManualClock *self = MEDIATOR_MANUAL_CLOCK (object);

  g_mutex_clear (&self->timers.lock);
  g_mutex_clear (&self->random_lock);
  g_rand_free (self->generator);

  G_OBJECT_CLASS (mediator_manual_clock_parent_class)->finalize (object);
}

static void
mediator_manual_clock_class_init (MediatorManualClockClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_manual_clock_finalize;
}

static void
mediator_manual_clock_init (MediatorManualClock *self)
{
  self->timers = TIMER_HEAP_INIT;
  self->auto_advance = TRUE;
  self->generator = g_rand_new_with_seed (0);
  self->fixed_random = -1;
}

/**
 * mediator_manual_clock_new:
 *
 * Creates a manual clock.
 *
 * Returns: (transfer full): a new clock
 *
 * Since: 1.0
 */
MediatorManualClock *
mediator_manual_clock_new (void)
{
  return g_object_new (MEDIATOR_TYPE_MANUAL_CLOCK, NULL);
}

/**
 * mediator_manual_clock_set_seed:
 * @self: a manual clock
 * @seed: a seed
 *
 * Starts the random numbers again from @seed.
 *
 * Since: 1.0
 */
void
mediator_manual_clock_set_seed (MediatorManualClock *self, guint32 seed)
{
  g_return_if_fail (MEDIATOR_IS_MANUAL_CLOCK (self));

  g_mutex_lock (&self->random_lock);
  g_rand_set_seed (self->generator, seed);
  self->fixed_random = -1;
  g_mutex_unlock (&self->random_lock);
}

/**
 * mediator_manual_clock_set_random:
 * @self: a manual clock
 * @random: a number from 0 to 1
 *
 * Makes every random number @random, until a seed is set.
 *
 * Since: 1.0
 */
void
mediator_manual_clock_set_random (MediatorManualClock *self, double random)
{
  g_return_if_fail (MEDIATOR_IS_MANUAL_CLOCK (self));
  g_return_if_fail (random >= 0 && random <= 1);

  g_mutex_lock (&self->random_lock);
  self->fixed_random = random;
  g_mutex_unlock (&self->random_lock);
}

/**
 * mediator_manual_clock_set_auto_advance:
 * @self: a manual clock
 * @auto_advance: whether a blocking send may move the clock
 *
 * Sets whether a blocking send that has nothing to do moves the clock to its
 * next timer, as it does by default. It never does while one of its handlers
 * runs on the thread pool or on another context. Turn this off when another
 * thread moves the clock.
 *
 * Since: 1.0
 */
void
mediator_manual_clock_set_auto_advance (MediatorManualClock *self, gboolean auto_advance)
{
  g_return_if_fail (MEDIATOR_IS_MANUAL_CLOCK (self));

  g_atomic_int_set (&self->auto_advance, auto_advance);
}

static void
move_to (MediatorManualClock *self, gint64 time)
{
  gint64 now = _mediator_clock_read (self);

  while (now < time
         && !__atomic_compare_exchange_n (&self->now, &now, time, TRUE, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED))
    ;

  _mediator_watchdog_check_now ();
}

static gboolean
step_until (MediatorManualClock *self, gint64 limit)
{
  gint64 next;

  _mediator_scheduler_drain_thread_default ();

  next = _mediator_heap_peek (&self->timers);
  if (next > limit || next == MEDIATOR_NEVER)
    return FALSE;

  move_to (self, next);
  _mediator_heap_fire_next (&self->timers, next);
  _mediator_scheduler_drain_thread_default ();

  return TRUE;
}

/**
 * mediator_manual_clock_advance_to:
 * @self: a manual clock
 * @time: a time in microseconds
 *
 * Moves the clock to @time, firing every timer up to and including that time.
 * The clock never goes back.
 *
 * Since: 1.0
 */
void
mediator_manual_clock_advance_to (MediatorManualClock *self, gint64 time)
{
  g_return_if_fail (MEDIATOR_IS_MANUAL_CLOCK (self));

  while (step_until (self, time))
    ;

  move_to (self, time);
}

/**
 * mediator_manual_clock_advance:
 * @self: a manual clock
 * @milliseconds: how far to move it
 *
 * Moves the clock forward. A blocking handler may call this to take time.
 *
 * Since: 1.0
 */
void
mediator_manual_clock_advance (MediatorManualClock *self, int milliseconds)
{
  g_return_if_fail (MEDIATOR_IS_MANUAL_CLOCK (self));
  g_return_if_fail (milliseconds >= 0);

  mediator_manual_clock_advance_to (self, _mediator_clock_read (self)
                                              + milliseconds * G_TIME_SPAN_MILLISECOND);
}

/**
 * mediator_manual_clock_suspend:
 * @self: a manual clock
 * @milliseconds: how long the machine sleeps
 *
 * Acts as if the machine had been suspended: only
 * [method@Mediator.Clock.get_boot_time] moves, and no timer fires.
 *
 * Since: 1.1
 */
void
mediator_manual_clock_suspend (MediatorManualClock *self, int milliseconds)
{
  g_return_if_fail (MEDIATOR_IS_MANUAL_CLOCK (self));
  g_return_if_fail (milliseconds >= 0);

  __atomic_add_fetch (&self->suspended, milliseconds * G_TIME_SPAN_MILLISECOND, __ATOMIC_RELAXED);
}

/**
 * mediator_manual_clock_step:
 * @self: a manual clock
 *
 * Moves the clock to its next timer and fires that one.
 *
 * Returns: %FALSE if there was no timer
 *
 * Since: 1.0
 */
gboolean
mediator_manual_clock_step (MediatorManualClock *self)
{
  g_return_val_if_fail (MEDIATOR_IS_MANUAL_CLOCK (self), FALSE);

  return step_until (self, MEDIATOR_NEVER);
}

static gboolean
fire_due_timers (gpointer data)
{
  MediatorManualClock *self = data;

  g_atomic_int_set (&self->kick_pending, FALSE);
  mediator_manual_clock_advance (self, 0);

  return G_SOURCE_REMOVE;
}

/* A wait of no length must end without the clock being moved, so it also gets
 * an idle on @context, if there is one. */
void
_mediator_manual_clock_arm (
    MediatorManualClock *self, GMainContext *context, Timer *timer, gint64 time, guint32 order)
{
  _mediator_heap_arm (&self->timers, timer, time, order);

  if (context != NULL && time <= _mediator_clock_read (self)
      && g_atomic_int_compare_and_exchange (&self->kick_pending, FALSE, TRUE))
    _mediator_context_defer (context, fire_due_timers, g_object_ref (self), g_object_unref);
}
