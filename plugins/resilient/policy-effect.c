/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Settings of the built-in strategies that do nothing while another has a certain value. */

#include "policy-setting.h"

typedef struct
{
  GType (*get_type) (void);
  const char *property, *other, *value;
  gboolean only_with; /* it counts only with that value, instead of only without it */
} Dependence;

static const Dependence dependences[] = {
  { mediator_breaker_get_type, "consecutive-failures", "failure-ratio", "off", TRUE },
  { mediator_breaker_get_type, "minimum-calls", "failure-ratio", "off" },
  { mediator_breaker_get_type, "window-ms", "failure-ratio", "off" },
  { mediator_breaker_get_type, "window-ms", "window-calls", "off", TRUE },
  { mediator_breaker_get_type, "window-calls", "failure-ratio", "off" },
  { mediator_breaker_get_type, "max-partitions", "partition", "none" },
  { mediator_bulkhead_get_type, "min-limit", "max-limit", "off" },
  { mediator_bulkhead_get_type, "max-wait-ms", "queue", "0" },
  { mediator_bulkhead_get_type, "max-partitions", "partition", "none" },
  { mediator_chaos_get_type, "delay-ms", "delay-share", "0" },
  { mediator_hedge_get_type, "budget-floor", "budget-ratio", "off" },
  { mediator_hedge_get_type, "budget-partition", "budget-ratio", "off" },
  { mediator_hedge_get_type, "budget-window-ms", "budget-ratio", "off" },
  { mediator_rate_limit_get_type, "max-partitions", "partition", "none" },
  { mediator_retry_get_type, "delay-ms", "backoff", "none" },
  { mediator_retry_get_type, "factor", "backoff", "exponential", TRUE },
  { mediator_retry_get_type, "grace-ms", "overlap", "true" },
  { mediator_retry_get_type, "budget-floor", "budget-ratio", "off" },
  { mediator_retry_get_type, "budget-partition", "budget-ratio", "off" },
  { mediator_retry_get_type, "budget-window-ms", "budget-ratio", "off" },
};

/* Returns why @property has no effect, as in “backoff is none”, or %NULL if it has. */
char *
policy_effect_find_obstacle (MediatorBehavior *behavior, const char *property)
{
  for (const Dependence *row = dependences; row < dependences + G_N_ELEMENTS (dependences); row++)
    {
      g_autofree char *text = NULL;

      if (G_OBJECT_TYPE (behavior) != row->get_type () || !g_str_equal (property, row->property))
        continue;

      text = policy_setting_format (
          behavior, g_object_class_find_property (G_OBJECT_GET_CLASS (behavior), row->other));
      if (g_str_equal (text, row->value) != row->only_with)
        return g_strdup_printf ("%s is %s", row->other, text);
    }

  return NULL;
}
