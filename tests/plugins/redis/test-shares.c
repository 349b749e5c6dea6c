/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What processes take of a bucket while they cannot reach its server. */

#include "redis-shares.h"

#define SECOND G_TIME_SPAN_SECOND

/* 100 a second, and an outage from the tenth second. */
static const RedisRate rate = { 10000, 100 };
static const RedisOutage outage = { 10 * SECOND, 4 };

static int
drain (RedisShare *share, const RedisOutage *during, gint64 now)
{
  GTimeSpan wait;
  int count = 0;

  while (redis_share_take (share, &rate, during, now, 0, &wait) != 0)
    count++;

  return count;
}

static void
test_starts_from_what_it_knew (RedisTable *shares, gconstpointer data)
{
  RedisShare *share = redis_table_touch (shares, "known");

  redis_share_learn (share, &rate, SECOND, 60 * 10000L);
  g_assert_cmpint (drain (share, &outage, 10 * SECOND), ==, 10);
  g_assert_cmpint (drain (share, &outage, 10 * SECOND + SECOND / 5), ==, 5);
  g_assert_cmpint (drain (share, &outage, 60 * SECOND), ==, 25);

  /* With no news from the server in between, a second outage brings no tokens. */
  g_assert_cmpint (drain (share, &(RedisOutage){ 60 * SECOND, 4 }, 60 * SECOND), ==, 0);
}

static void
test_unknown_starts_empty (RedisTable *shares, gconstpointer data)
{
  g_assert_cmpint (drain (redis_table_touch (shares, "a"), &outage, 10 * SECOND), ==, 0);
  g_assert_cmpint (drain (redis_table_touch (shares, "b"), &outage, 10 * SECOND + 80000), ==, 2);
}

static void
test_waits_for_the_servers_turns (RedisTable *shares, gconstpointer data)
{
  RedisShare *share = redis_table_touch (shares, "queued");
  GTimeSpan wait;
  gint64 receipt;

  redis_share_learn (share, &rate, 10 * SECOND, 3 * SECOND);
  receipt = redis_share_take (share, &rate, &outage, 10 * SECOND, 5 * SECOND, &wait);
  g_assert_cmpint (wait, ==, 2 * SECOND + 40000);

  redis_share_give_back (share, receipt);
  redis_share_take (share, &rate, &outage, 10 * SECOND, 0, &wait);
  g_assert_cmpint (wait, ==, 2 * SECOND + 40000);
}

static void
test_owes_what_has_not_grown_back (RedisTable *shares, gconstpointer data)
{
  RedisShare *share = redis_table_touch (shares, "used");

  g_assert_cmpint (drain (share, &outage, 20 * SECOND), ==, 25);
  g_assert_cmpfloat (redis_share_settle (share, 20 * SECOND + SECOND / 5), ==, 20);
  g_assert_cmpfloat (redis_share_settle (share, 20 * SECOND + SECOND / 5), ==, 0);
}

static void
test_stays_within_the_limit (RedisTable *shares, gconstpointer data)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint n = 1; n <= 50; n++)
    {
      int known = g_rand_int_range (random, 0, 101), passed = 0;
      RedisOutage during = { 10 * SECOND, n };

      for (guint process = 0; process < n; process++)
        {
          g_autofree char *name = g_strdup_printf ("%u of %u", process, n);
          RedisShare *share = redis_table_touch (shares, name);

          redis_share_learn (share, &rate, 10 * SECOND, (100 - known) * 10000L);
          for (gint64 now = 10 * SECOND; now < 15 * SECOND;
               now += g_rand_int_range (random, 1, 9999))
            passed += drain (share, &during, now);
        }

      g_assert_cmpint (passed, <=, known + 500);
      g_assert_cmpint (passed, >=, known + 500 - 2 * (int) n);
    }
}

static void
test_is_bounded (RedisTable *shares, gconstpointer data)
{
  for (int i = 0; i < 10100; i++)
    {
      g_autofree char *name = g_strdup_printf ("%d", i);

      redis_table_touch (shares, name);
    }

  g_assert_cmpint (g_tree_nnodes (shares->by_name), ==, 10000);
}

static void
test_protected_go_last (RedisTable *table, gconstpointer data)
{
  table->max = 2;
  redis_table_set_protected (table, redis_table_touch (table, "a"), TRUE);
  redis_table_touch (table, "b");
  redis_table_set_protected (table, redis_table_touch (table, "c"), TRUE);
  g_assert_null (redis_table_find (table, "b"));

  redis_table_touch (table, "a");
  redis_table_touch (table, "d");
  g_assert_null (redis_table_find (table, "c"));
  g_assert_nonnull (redis_table_find (table, "a"));
}

static void
set_up (RedisTable *shares, gconstpointer data)
{
  redis_shares_init (shares);
}

static void
tear_down (RedisTable *shares, gconstpointer data)
{
  redis_table_clear (shares);
}

#define ADD(path, test) g_test_add ("/redis/share/" path, RedisTable, NULL, set_up, test, tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  ADD ("starts-from-what-it-knew", test_starts_from_what_it_knew);
  ADD ("unknown-bucket-starts-empty", test_unknown_starts_empty);
  ADD ("waits-for-the-turns-that-the-server-gave", test_waits_for_the_servers_turns);
  ADD ("owes-what-has-not-grown-back", test_owes_what_has_not_grown_back);
  ADD ("all-together-stay-within-the-limit", test_stays_within_the_limit);
  ADD ("table-is-bounded", test_is_bounded);
  ADD ("table-forgets-protected-entries-last", test_protected_go_last);

  return g_test_run ();
}
