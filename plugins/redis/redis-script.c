/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "redis-script.h"

#include "redis-resources.h"

static const char *const paths[REDIS_N_SCRIPTS] = {
  [REDIS_SCRIPT_BUCKET] = "/libmediator/redis/bucket.lua",
  [REDIS_SCRIPT_CIRCUIT] = "/libmediator/redis/circuit.lua",
};

const char *
redis_script_get_text (RedisScript script)
{
  g_autoptr (GBytes) text = g_resource_lookup_data (redis_get_resource (), paths[script], 0, NULL);

  /* The bytes are part of the module, since the resource is not compressed. */
  return g_bytes_get_data (text, NULL);
}

const char *
redis_script_get_digest (RedisScript script)
{
  static char *digests[REDIS_N_SCRIPTS];

  if (g_once_init_enter (&digests[script]))
    g_once_init_leave (&digests[script], g_compute_checksum_for_string (
                                             G_CHECKSUM_SHA1, redis_script_get_text (script), -1));

  return digests[script];
}
