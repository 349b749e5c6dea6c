/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-cache.h"

#include "mediator-cache-entries-private.h"
#include "mediator-internal.h"
#include "mediator-number-private.h"
#include "mediator-predicate.h"
#include "mediator-sharing-private.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorCache:
 *
 * Answers a request with the value that the same request got a short while ago.
 *
 * It has [class@Mediator.Coalesce]'s idea of the same request, and misses that
 * overlap share one run. It never keeps a failure or a stream. Every sender
 * gets the same object, which must not be changed; only the plain data of Python
 * and JavaScript is copied for each.
 *
 * Its events are `coalesce`, and `stale` with the detail `revalidate` or `error`.
 *
 * Since: 1.1
 */

#define FIRST_HTTP_ERROR 400

/* What outlasts a reload of the settings. All is under the lock of @flights. */
typedef struct
{
  FlightTable flights;
  CacheEntries entries;
  guint64 n_hits;
  guint64 n_misses;
} CacheState;

struct _MediatorCache
{
  SharingStrategy sharing;

  int ttl_ms;
  int max_entries;
  int stale_while_revalidate_ms;
  int stale_if_error_ms;
  MediatorPredicate *when;

  CacheState *state;
};

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorCache,
                               mediator_cache,
                               MEDIATOR_TYPE_STRATEGY,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR,
                                                      _mediator_sharing_behavior_init))

#define AT(field) G_STRUCT_OFFSET (MediatorCache, field)

static const MediatorSetting settings[] = {
  /**
   * MediatorCache:ttl-ms:
   *
   * How long a value is fresh, from when it came. It must be set. Time that
   * the machine spends suspended counts.
   *
   * Since: 1.1
   */
  { "ttl-ms", MEDIATOR_SETTING_DURATION, AT (ttl_ms), 0, 0, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorCache:max-entries:
   *
   * How many values are kept. The least recently used goes first.
   *
   * Since: 1.1
   */
  { "max-entries", MEDIATOR_SETTING_COUNT, AT (max_entries), 1000, 1, MEDIATOR_SETTING_FINITE },

  /**
   * MediatorCache:stale-while-revalidate-ms:
   *
   * For how long after its `ttl` a value is still given at once, while a run in
   * the background refreshes it. 0 is off.
   *
   * Since: 1.1
   */
  { "stale-while-revalidate-ms", MEDIATOR_SETTING_DURATION, AT (stale_while_revalidate_ms), 0, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorCache:stale-if-error-ms:
   *
   * For how long after its `ttl` a value is given in place of a failure that is
   * not permanent. 0 is off.
   *
   * Since: 1.1
   */
  { "stale-if-error-ms", MEDIATOR_SETTING_DURATION, AT (stale_if_error_ms), 0, 0,
    MEDIATOR_SETTING_FINITE },

  /**
   * MediatorCache:identity:
   *
   * As [property@Mediator.Coalesce:identity].
   *
   * Since: 1.1
   */
  { "identity", MEDIATOR_SETTING_OBJECT, AT (sharing.identity),
    .get_type = mediator_handler_get_type },

  /**
   * MediatorCache:when:
   *
   * Which values to keep. The default is all but those with an HTTP status from 400.
   *
   * Since: 1.1
   */
  { "when", MEDIATOR_SETTING_OBJECT, AT (when), .get_type = mediator_predicate_get_type },
};

/* Values that were stored by then are at least @stale_ms past their ttl. */
static inline gint64
get_oldest (const MediatorCache *self, gint64 now, int stale_ms)
{
  return now - ((gint64) self->ttl_ms + stale_ms) * G_TIME_SPAN_MILLISECOND;
}

/* Makes the value of @entry that of @outcome, which is empty. */
static inline void
unlock_and_copy (CacheState *state, CacheEntry *entry, MediatorOutcome *outcome)
{
  if (entry->value.g_type <= G_TYPE_DOUBLE)
    {
      outcome->value = entry->value;
      g_mutex_unlock (&state->flights.lock);
      return;
    }

  g_atomic_ref_count_inc (&entry->ref_count);
  g_mutex_unlock (&state->flights.lock);

  g_value_copy (&entry->value, g_value_init (&outcome->value, entry->value.g_type));
  _mediator_cache_entry_unref (entry);
  _mediator_value_unshare (&outcome->value);
}

static Recall
cache_recall (const Sharing *sharing, const Identity *identity, MediatorOutcome *outcome)
{
  const MediatorCache *self = (MediatorCache *) sharing->strategy;
  gint64 now = mediator_clock_get_boot_time (sharing->clock);
  CacheState *state = self->state;
  CacheEntry *entry;
  Recall recall;

  g_mutex_lock (&state->flights.lock);
  entry = _mediator_cache_entries_use (&state->entries, identity,
                                       get_oldest (self, now, self->stale_while_revalidate_ms));
  if (entry == NULL)
    {
      state->n_misses++;
      return RECALL_NOTHING;
    }

  state->n_hits++;
  recall = entry->stored_at > get_oldest (self, now, 0) ? RECALL_FRESH : RECALL_STALE;
  unlock_and_copy (state, entry, outcome);

  return recall;
}

static void
cache_keep (const Sharing *sharing,
            MediatorFrame *frame,
            Flight *flight,
            const GValue *value,
            MediatorOutcome *outcome)
{
  const MediatorCache *self = (MediatorCache *) sharing->strategy;
  gboolean by_default = mediator_outcome_get_http_status (outcome) < FIRST_HTTP_ERROR;
  gboolean is_wanted =
      mediator_predicate_judge (self->when, frame, outcome, by_default) == MEDIATOR_VERDICT_YES;
  int stale_ms = MAX (self->stale_while_revalidate_ms, self->stale_if_error_ms);
  gint64 now = mediator_clock_get_boot_time (sharing->clock);
  CacheEntry *entry =
      is_wanted ? _mediator_cache_entry_new (flight->identity, flight->kind, value, now) : NULL;
  CacheState *state = self->state;
  GSList *removed = NULL;

  g_mutex_lock (&state->flights.lock);
  if (entry != NULL && flight->is_listed)
    _mediator_cache_entries_add (&state->entries, entry, &removed);
  else if (entry != NULL)
    removed = g_slist_prepend (removed, entry);
  _mediator_cache_entries_trim (&state->entries, self->max_entries,
                                get_oldest (self, now, stale_ms), &removed);
  g_mutex_unlock (&state->flights.lock);

  _mediator_cache_entries_discard (removed);
}

/* Whether @outcome is a failure that may pass, and so one that an old value may stand in for.
 * What is gone or forbidden is not. An HTTP 503 is, although it comes as a value. */
static gboolean
may_pass (const MediatorOutcome *outcome)
{
  MediatorFailureClass class = mediator_failure_classify (outcome);

  return outcome->error != NULL
             ? class != MEDIATOR_FAILURE_CLASS_PERMANENT && !mediator_outcome_is_cancelled (outcome)
             : class == MEDIATOR_FAILURE_CLASS_TRANSIENT;
}

static void
cache_amend (const Sharing *sharing,
             MediatorFrame *frame,
             const Identity *identity,
             MediatorOutcome *outcome)
{
  const MediatorCache *self = (MediatorCache *) sharing->strategy;
  int stale_ms = self->stale_if_error_ms;
  MediatorEvent event = { .name = "stale", .detail = "error", .outcome = outcome };
  MediatorOutcome stale = MEDIATOR_OUTCOME_INIT;
  CacheState *state = self->state;
  CacheEntry *entry;

  if (stale_ms == 0 || !may_pass (outcome) || mediator_frame_is_cancelled (frame))
    return;

  g_mutex_lock (&state->flights.lock);
  entry = _mediator_cache_entries_use (
      &state->entries, identity,
      get_oldest (self, mediator_clock_get_boot_time (sharing->clock), stale_ms));
  if (entry == NULL)
    {
      g_mutex_unlock (&state->flights.lock);
      return;
    }

  unlock_and_copy (state, entry, &stale);
  mediator_strategy_report (sharing->strategy, frame, &event);
  mediator_outcome_move (outcome, &stale);
}

static void
cache_check (MediatorStrategy *strategy, GVariantBuilder *problems)
{
  if (MEDIATOR_CACHE (strategy)->ttl_ms == 0)
    g_variant_builder_add (problems, "{ss}", "ttl-ms",
                           C_ ("after a setting’s name", "must be set, to more than 0ms"));
}

static void
cache_describe_state (MediatorStrategy *strategy, GVariantDict *dict)
{
  CacheState *state = MEDIATOR_CACHE (strategy)->state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&state->flights.lock);

  g_variant_dict_insert (dict, "entries", "u", state->entries.by_use.length);
  g_variant_dict_insert (dict, "running", "u", g_hash_table_size (state->flights.listed));
  g_variant_dict_insert (dict, "hits", "t", state->n_hits);
  g_variant_dict_insert (dict, "misses", "t", state->n_misses);
}

static void
state_clear (gpointer data)
{
  CacheState *state = data;

  _mediator_cache_entries_clear (&state->entries);
  _mediator_flight_table_clear (&state->flights);
}

static void
cache_adopt (MediatorStrategy *strategy, MediatorStrategy *previous)
{
  MediatorCache *self = MEDIATOR_CACHE (strategy);
  CacheState *own = self->state;

  self->state = g_atomic_rc_box_acquire (MEDIATOR_CACHE (previous)->state);
  self->sharing.flights = &self->state->flights;
  g_atomic_rc_box_release_full (own, state_clear);
}

static void
mediator_cache_finalize (GObject *object)
{
  g_atomic_rc_box_release_full (MEDIATOR_CACHE (object)->state, state_clear);

  G_OBJECT_CLASS (mediator_cache_parent_class)->finalize (object);
}

static void
mediator_cache_class_init (MediatorCacheClass *klass)
{
  MediatorStrategyClass *strategy_class = MEDIATOR_STRATEGY_CLASS (klass);

  mediator_strategy_class_define (strategy_class, "cache", NULL, settings, G_N_ELEMENTS (settings));
  strategy_class->check = cache_check;
  strategy_class->describe_state = cache_describe_state;
  strategy_class->adopt = cache_adopt;
  G_OBJECT_CLASS (klass)->finalize = mediator_cache_finalize;
}

static void
mediator_cache_init (MediatorCache *self)
{
  static const SharingMemory memory = { cache_recall, cache_keep, cache_amend };

  self->state = g_atomic_rc_box_new0 (CacheState);
  self->sharing.flights = &self->state->flights;
  self->sharing.memory = &memory;
  _mediator_flight_table_init (&self->state->flights);
  _mediator_cache_entries_init (&self->state->entries);
}

/**
 * mediator_cache_new:
 * @ttl_ms: how long a value is fresh
 *
 * Creates a cache.
 *
 * Returns: (transfer full): a new strategy
 *
 * Since: 1.1
 */
MediatorCache *
mediator_cache_new (int ttl_ms)
{
  return g_object_new (MEDIATOR_TYPE_CACHE, "ttl-ms", ttl_ms, NULL);
}

static void
forget (CacheState *state, const char *kind, const GValue *request)
{
  Selection selection = { kind };
  GSList *removed = NULL;
  Identity identity;

  /* A request that cannot be compared selects all, since an identity callback may have given
   * it any name. */
  if (request != NULL && _mediator_identity_init_for_request (&identity, request))
    selection.request = &identity;

  g_mutex_lock (&state->flights.lock);
  _mediator_flight_table_unlist (&state->flights, &selection);
  _mediator_cache_entries_remove (&state->entries, &selection, &removed);
  g_mutex_unlock (&state->flights.lock);

  _mediator_cache_entries_discard (removed);
}

/* A binding sends a number as whichever type its kind declares, which it cannot know here. */
static void
forget_number (CacheState *state, const char *kind, const GValue *request)
{
  static const GType types[] = { G_TYPE_INT,   G_TYPE_UINT,   G_TYPE_LONG,  G_TYPE_ULONG,
                                 G_TYPE_INT64, G_TYPE_UINT64, G_TYPE_FLOAT, G_TYPE_DOUBLE };

  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    {
      GValue number = G_VALUE_INIT;

      g_value_transform (request, g_value_init (&number, types[i]));
      forget (state, kind, &number);
    }
}

/**
 * mediator_cache_invalidate:
 * @self: a cache
 * @kind: (nullable): the name of a kind, or %NULL for all
 * @request: (nullable): a request, or what [property@Mediator.Cache:identity]
 *   gives for it; %NULL for all
 *
 * Forgets the values of a request, of a kind, or all of them, whatever their
 * key and items, and whatever the type of a number. A run that is under way still answers those who wait for it,
 * but its value is not kept, and later sends do not wait for it.
 *
 * Since: 1.1
 */
void
mediator_cache_invalidate (MediatorCache *self, const char *kind, const GValue *request)
{
  GType type = request != NULL ? G_VALUE_TYPE (request) : G_TYPE_INVALID;

  g_return_if_fail (MEDIATOR_IS_CACHE (self));

  /* For null, GJS makes a value that holds a null pointer. */
  if (type == G_TYPE_POINTER && g_value_get_pointer (request) == NULL)
    forget (self->state, kind, NULL);
  else if (request != NULL && _mediator_is_number (request))
    forget_number (self->state, kind, request);
  else
    forget (self->state, kind, request);
}
