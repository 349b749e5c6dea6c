/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The input is a file of calls for “mediator-policy replay”. */

#include "fuzz.h"

#include "script.h"

static void
check_call (const ScriptedCall *call, const ScriptedCall *again)
{
  g_assert_cmpint (call->at, >=, 0);
  g_assert_cmpint (call->cancel_at, >=, 0);
  g_assert_true (call->kind == NULL || g_utf8_validate (call->kind, -1, NULL));
  g_assert_true (call->key == NULL || g_utf8_validate (call->key, -1, NULL));
  g_assert_cmpuint (call->attempts->len, >, 0);

  for (guint i = 0; i < call->attempts->len; i++)
    {
      const Attempt *attempt = &g_array_index (call->attempts, Attempt, i);

      g_assert_cmpint (attempt->takes, >=, 0);
      g_assert_cmpint (attempt->takes, <, G_MAXINT64 - call->at);
      g_assert_cmpint (attempt->gives, <=, GIVES_CANCELLED);
      g_assert_cmpint (attempt->retry_after, >=, 0);
    }

  g_assert_cmpuint (again->line, ==, call->line);
  g_assert_cmpint (again->at, ==, call->at);
  g_assert_cmpint (again->cancel_at, ==, call->cancel_at);
  g_assert_cmpstr (again->kind, ==, call->kind);
  g_assert_cmpstr (again->key, ==, call->key);
  g_assert_cmpmem (again->attempts->data, again->attempts->len * sizeof (Attempt),
                   call->attempts->data, call->attempts->len * sizeof (Attempt));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) calls = script_parse ("fuzz", (const char *) data, size, &error);
  g_autoptr (GPtrArray) again = NULL;
  g_autoptr (GString) on_windows = NULL;

  assert_succeeds_or_explains (calls != NULL, error);
  if (calls == NULL)
    return 0;

  on_windows = save_on_windows ((const char *) data, size);
  again = script_parse ("fuzz", on_windows->str, on_windows->len, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (calls->len, >, 0);
  g_assert_cmpuint (again->len, ==, calls->len);

  for (guint i = 0; i < calls->len; i++)
    check_call (calls->pdata[i], again->pdata[i]);

  return 0;
}
