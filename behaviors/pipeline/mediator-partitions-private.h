/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-behaviors-enum-types.h"
#include "mediator-partition.h"
#include "mediator-setting.h"

G_BEGIN_DECLS

/* A bounded table of a strategy's state by partition. Any thread may use it. A strategy
 * shares its table with those that it replaces, so the latest limits hold for all their sends.
 *
 * A state stays where it is from acquire to release. The table does not guard
 * its contents: give it a lock of its own, and never hold that lock while
 * calling a function here, since the table's lock comes first. */
typedef struct _Partitions Partitions;

/* What is lost by forgetting an idle partition. Eviction takes the lowest first, and among
 * equals the one that was used longest ago. */
typedef enum
{
  PARTITION_HEALTHY,  /* nothing: a new one would act the same */
  PARTITION_STRAINED, /* some failures, or some spent permits */
  PARTITION_TRIPPED,  /* it is refusing calls */
  PARTITION_PINNED,   /* what was set by hand; it is never evicted */
} PartitionHealth;

/* A state starts zeroed. The functions are optional, and run under the table's lock. */
typedef struct
{
  gsize state_size;
  void (*clear) (gpointer state);
  PartitionHealth (*get_health) (gpointer state); /* of a state that is not in use */

  /* For states that all follow one set of limits. Each is given it when either is new. */
  gsize limits_size;
  void (*set_limits) (gpointer state, gconstpointer limits);
} PartitionClass;

typedef void (*PartitionFunc) (gpointer state, gpointer user_data);

/* The rows for `partition` and `max-partitions`, both stored as int. */
#define PARTITION_SETTING(Type, field)                                                             \
  {                                                                                                \
    "partition", MEDIATOR_SETTING_ENUM, G_STRUCT_OFFSET (Type, field), MEDIATOR_PARTITION_NONE,    \
        .get_type = mediator_partition_get_type                                                    \
  }
#define MAX_PARTITIONS_SETTING(Type, field)                                                        \
  {                                                                                                \
    "max-partitions", MEDIATOR_SETTING_COUNT, G_STRUCT_OFFSET (Type, field), 10000, 1,             \
        MEDIATOR_SETTING_FINITE                                                                    \
  }

Partitions *
_mediator_partitions_new (const PartitionClass *klass, gconstpointer limits, int max_partitions);
void _mediator_partitions_unref (Partitions *self);
void _mediator_partitions_set_max (Partitions *self, int max_partitions);
/* Replaces *@self with @previous, which takes on its limits and its bound. */
void _mediator_partitions_adopt (Partitions **self, Partitions *previous);

/* Never fails. The state of the %NULL key is never evicted, and needs no lock and no release. */
gpointer _mediator_partitions_acquire (Partitions *self, const char *key);
/* For a step's `prepare`. Returns %NULL if the partition depends on the send. */
gpointer _mediator_partitions_acquire_for_step (Partitions *self,
                                                MediatorPartition partition,
                                                const MediatorStep *step);
/* Like acquire, but returns %NULL instead of adding a partition, even the %NULL key's. */
gpointer _mediator_partitions_find (Partitions *self, const char *key);
/* The table must still be alive. */
void _mediator_partition_release (gpointer state);

/* %NULL for the %NULL key, and a digest for a long one. It may not be UTF-8. */
const char *_mediator_partition_get_name (gconstpointer state);
/* That digest, or %NULL if @key is short enough to be the name. */
char *_mediator_partition_digest_if_long (const char *key);

/* Counts the partitions that `max-partitions` bounds. */
guint _mediator_partitions_count (Partitions *self);
/* Calls @func on one state. A partition that is not there is read as a new one would be. */
void _mediator_partitions_read (Partitions *self,
                                const char *key,
                                PartitionFunc func,
                                gpointer user_data);
/* Calls @func on every state, in use or not, under the table's lock. */
void _mediator_partitions_foreach (Partitions *self, PartitionFunc func, gpointer user_data);

G_END_DECLS
