/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-manual-clock-private.h"
#include "mediator-scheduler-private.h"

#include <time.h>

/**
 * MediatorClock:
 *
 * The source of time and randomness for a dispatcher or a pipeline.
 *
 * The default clock is `g_get_monotonic_time()`. Tests replace it with a
 * [class@Mediator.ManualClock]; no other subclass has any effect.
 *
 * Since: 1.0
 */

/**
 * MediatorTimer:
 *
 * A function that a [class@Mediator.Clock] will call once.
 *
 * Since: 1.0
 */
struct _MediatorTimer
{
  Timer timer;
  gatomicrefcount ref_count;
  gboolean ended;

  MediatorManualClock *manual;
  Scheduler *scheduler;

  MediatorTimerFunc func;
  gpointer user_data;
  GDestroyNotify destroy;
};

G_DEFINE_TYPE (MediatorClock, mediator_clock, G_TYPE_OBJECT)
G_DEFINE_BOXED_TYPE (MediatorTimer, mediator_timer, mediator_timer_ref, mediator_timer_unref)

/* Keeps a timer's heap alive while another thread disarms it. */
G_LOCK_DEFINE_STATIC (timer_end);

static void
mediator_clock_class_init (MediatorClockClass *klass)
{
}

static void
mediator_clock_init (MediatorClock *self)
{
}

/**
 * mediator_clock_get_default:
 *
 * Gets the system's monotonic clock.
 *
 * Returns: (transfer none): the clock
 *
 * Since: 1.0
 */
MediatorClock *
mediator_clock_get_default (void)
{
  static MediatorClock *clock;

  if (g_once_init_enter (&clock))
    g_once_init_leave (&clock, g_object_new (MEDIATOR_TYPE_CLOCK, NULL));

  return clock;
}

/**
 * mediator_clock_get_time:
 * @self: a clock
 *
 * Reads the clock.
 *
 * Returns: the time in microseconds
 *
 * Since: 1.0
 */
gint64
mediator_clock_get_time (MediatorClock *self)
{
  g_return_val_if_fail (MEDIATOR_IS_CLOCK (self), 0);

  return _mediator_clock_read (_mediator_clock_as_manual (self));
}

/**
 * mediator_clock_get_boot_time:
 * @self: a clock
 *
 * Reads the clock, counting the time that the machine has spent suspended.
 * This suits the age of a thing. Timers and deadlines use
 * [method@Mediator.Clock.get_time], and the two readings cannot be compared.
 *
 * Returns: the time in microseconds
 *
 * Since: 1.1
 */
gint64
mediator_clock_get_boot_time (MediatorClock *self)
{
  MediatorManualClock *manual = NULL;
  G_GNUC_UNUSED struct timespec now;

  if (G_UNLIKELY (self != mediator_clock_get_default ()))
    manual = _mediator_clock_as_manual (self);
  if (manual != NULL)
    return _mediator_clock_read (manual) + __atomic_load_n (&manual->suspended, __ATOMIC_RELAXED);

#ifdef CLOCK_BOOTTIME
  if (clock_gettime (CLOCK_BOOTTIME, &now) == 0)
    return now.tv_sec * G_TIME_SPAN_SECOND + now.tv_nsec / 1000;
#endif

  return g_get_monotonic_time ();
}

/**
 * mediator_clock_get_random:
 * @self: a clock
 *
 * Draws a random number, as for jitter.
 *
 * Returns: a number from 0 up to 1
 *
 * Since: 1.0
 */
double
mediator_clock_get_random (MediatorClock *self)
{
  MediatorManualClock *manual = _mediator_clock_as_manual (self);
  g_autoptr (GMutexLocker) locker = NULL;

  if (manual == NULL)
    return g_random_double ();

  locker = g_mutex_locker_new (&manual->random_lock);

  return manual->fixed_random >= 0 ? manual->fixed_random : g_rand_double (manual->generator);
}

/**
 * mediator_clock_count_timers:
 * @self: a clock
 *
 * Counts the timers that are armed on this clock, so that a test can check
 * that nothing is left.
 *
 * Returns: the number of timers
 *
 * Since: 1.0
 */
guint
mediator_clock_count_timers (MediatorClock *self)
{
  MediatorManualClock *manual = _mediator_clock_as_manual (self);

  return manual != NULL ? _mediator_heap_count (&manual->timers)
                        : _mediator_scheduler_count_all_timers ();
}

static void
timer_end (MediatorTimer *self)
{
  G_LOCK (timer_end);
  self->ended = TRUE;
  G_UNLOCK (timer_end);

  if (self->destroy != NULL)
    self->destroy (self->user_data);

  g_clear_object (&self->manual);
  g_clear_pointer (&self->scheduler, _mediator_scheduler_release);
  mediator_timer_unref (self);
}

static void
timer_run (Timer *timer)
{
  MediatorTimer *self = (MediatorTimer *) timer;

  self->func (self->user_data);
  timer_end (self);
}

/**
 * mediator_clock_call_at:
 * @self: a clock
 * @time: a time on @self, in microseconds
 * @func: (scope notified) (closure user_data) (destroy destroy): the function to call
 * @user_data: data for @func
 * @destroy: frees @user_data once @func has run or the timer is cancelled
 *
 * Calls @func once, at @time. The default clock calls it on the thread-default
 * main context; a manual clock calls it on the thread that moves the clock.
 *
 * Returns: (transfer full): the timer. Dropping it does not cancel it.
 *
 * Since: 1.0
 */
MediatorTimer *
mediator_clock_call_at (MediatorClock *self,
                        gint64 time,
                        MediatorTimerFunc func,
                        gpointer user_data,
                        GDestroyNotify destroy)
{
  MediatorManualClock *manual = _mediator_clock_as_manual (self);
  MediatorTimer *timer;

  g_return_val_if_fail (MEDIATOR_IS_CLOCK (self), NULL);
  g_return_val_if_fail (func != NULL, NULL);

  timer = g_new (MediatorTimer, 1);
  *timer = (MediatorTimer){ .timer = { timer_run, .fires_unlocked = TRUE },
                            .func = func,
                            .user_data = user_data,
                            .destroy = destroy };
  g_atomic_ref_count_init (&timer->ref_count);
  mediator_timer_ref (timer);

  if (manual != NULL)
    {
      timer->manual = g_object_ref (manual);
      _mediator_heap_arm (&manual->timers, &timer->timer, time,
                          _mediator_clock_next_order (manual));
    }
  else
    {
      timer->scheduler = _mediator_scheduler_acquire (g_main_context_get_thread_default ());
      _mediator_scheduler_arm (timer->scheduler, &timer->timer, time);
    }

  return timer;
}

/**
 * mediator_timer_ref:
 * @self: a timer
 *
 * Takes a reference.
 *
 * Returns: (transfer full): @self
 *
 * Since: 1.0
 */
MediatorTimer *
mediator_timer_ref (MediatorTimer *self)
{
  g_atomic_ref_count_inc (&self->ref_count);

  return self;
}

/**
 * mediator_timer_unref:
 * @self: (transfer full): a timer
 *
 * Drops a reference.
 *
 * Since: 1.0
 */
void
mediator_timer_unref (MediatorTimer *self)
{
  if (g_atomic_ref_count_dec (&self->ref_count))
    g_free (self);
}

/**
 * mediator_timer_cancel:
 * @self: a timer
 *
 * Stops a timer, from any thread.
 *
 * Returns: %TRUE if its function will now never be called
 *
 * Since: 1.0
 */
gboolean
mediator_timer_cancel (MediatorTimer *self)
{
  gboolean stopped;

  g_return_val_if_fail (self != NULL, FALSE);

  G_LOCK (timer_end);
  stopped =
      !self->ended
      && _mediator_heap_disarm (
          self->manual != NULL ? &self->manual->timers : &self->scheduler->timers, &self->timer);
  G_UNLOCK (timer_end);

  if (stopped)
    timer_end (self);

  return stopped;
}
