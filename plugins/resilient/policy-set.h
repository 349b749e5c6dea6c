/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "mediator-glob-index-private.h"
#include "policy-report.h"

#include <mediator-behaviors.h>

G_BEGIN_DECLS

#define POLICY_MAX_FILE_SIZE (8 << 20)
#define POLICY_MAX_POLICIES 20000
#define POLICY_MAX_PATTERNS 100000
#define POLICY_MAX_LAYERS 100000
#define POLICY_MAX_LIKE_DEPTH 16

/* A line `key = value`. */
typedef struct
{
  PolicyPlace place;      /* with the key as it was written */
  const char *key;        /* folded */
  const char *text;       /* as it was written */
  const char *value;      /* the same, without quotes around it */
  gboolean is_unreadable; /* and so has been complained of */
} PolicyEntry;

/* One of a policy's strategies. */
typedef struct
{
  char *name;
  GObjectClass *klass;
  const char *preset;  /* the name of the one that sets what the file does not, or %NULL */
  GHashTable *entries; /* by the GParamSpec that each sets; also those through “like” */
  MediatorBehavior *behavior;
  gboolean starts_afresh; /* takes over no state on a reload */
} PolicyLayer;

typedef struct _Policy Policy;
struct _Policy
{
  const char *name;
  PolicyPlace place;
  GPtrArray *entries; /* PolicyEntry, in order; only its own */
  GHashTable *by_key;
  Policy *model;     /* the policy that its “like” names */
  gboolean is_model; /* of another */

  GStrv kinds;
  PolicyLayer *layers; /* outermost first, and after them one with no name */
  guint n_layers;
  MediatorPipeline *resilient;
};

/* The policies of one valid file. It never changes, so any thread may read it. */
typedef struct
{
  const char *label;
  GStringChunk *strings;
  GPtrArray *policies; /* Policy, in order; never empty */
  GHashTable *by_name;
  GlobIndex *matcher;
  const PolicyEntry *omitted_store; /* the first, if it was read without stores */
  const PolicyEntry *last_entry;
  gboolean has_end_mark;
  guint unended_line; /* the last, if it has no line end; or 0 */
} PolicySet;

/* How a file came to change. */
typedef enum
{
  POLICY_WRITE_REPLACED, /* by a rename, or a link that was turned */
  POLICY_WRITE_CLOSED,   /* written where it stands */
  POLICY_WRITE_STALLED,  /* the same, but the writer fell silent with the file open */
} PolicyWrite;

typedef enum
{
  POLICY_READ_DEFAULT = 0,
  POLICY_READ_WITHOUT_STORES = 1 << 0, /* for a dry run, which must not touch shared state */
} PolicyReadFlags;

PolicySet *policy_set_parse (const char *label,
                             const char *text,
                             gsize length,
                             const PolicySet *previous,
                             PolicyReadFlags flags,
                             GError **error);
PolicySet *policy_set_load (const char *path,
                            const PolicySet *previous,
                            PolicyReadFlags flags,
                            GError **error);
PolicySet *policy_set_ref (PolicySet *self);
void policy_set_unref (PolicySet *self);

const Policy *policy_set_lookup (const PolicySet *self, const char *name);
const Policy *
policy_set_choose (const PolicySet *self, const char *name, const Policy *asker, GError **error);
const Policy *policy_set_match (const PolicySet *self, const char *kind);
gboolean policy_set_check_whole (const PolicySet *self,
                                 const PolicySet *previous,
                                 PolicyWrite how,
                                 GError **error);
void policy_set_adopt (PolicySet *self, const PolicySet *previous);
GVariant *policy_set_describe (const PolicySet *self);

const PolicyEntry *policy_lookup_entry (const Policy *self, const char *key);
const PolicyLayer *policy_lookup_layer (const Policy *self, const char *name);
const PolicyLayer *policy_find_timeout (const PolicyLayer *start, const PolicyLayer *end);
PolicyPlace policy_find_place (const Policy *self, const char *key);
int policy_layer_get_int (const PolicyLayer *self, const char *property);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PolicySet, policy_set_unref)

G_END_DECLS
