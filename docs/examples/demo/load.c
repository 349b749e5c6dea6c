/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The same requests, at the same moments, through two shops: one with the plugin
 * and one without. Each has a server of its own, with the same faults. */

#include "scenes.h"

#include "screen.h"
#include "server.h"
#include "shop.h"

#define N_REQUESTS 400
#define GAP_MS 10
#define ERROR_PERCENT 15
#define SLOW_PERCENT 4
#define OUTAGE_FIRST 160
#define OUTAGE_LENGTH 40

enum
{
  WITHOUT,
  WITH,
  N_SIDES
};

typedef struct
{
  Server *server;
  Shop *shop;
  GArray *latencies; /* of those answered, in milliseconds */
  guint n_ended;
  guint n_wrong;
  guint before_outage;
  guint in_outage;
} Side;

typedef struct
{
  Side *side;
  guint item;
  gint64 start;
} Request;

static int n_sent; /* atomic */

static gboolean
is_outage (void)
{
  int now = g_atomic_int_get (&n_sent);

  return now > OUTAGE_FIRST && now <= OUTAGE_FIRST + OUTAGE_LENGTH;
}

static Fault
choose_fault (guint item, guint n_earlier)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (item + n_earlier * N_REQUESTS);
  int roll = g_rand_int_range (dice, 0, 100);

  if (is_outage () || roll < ERROR_PERCENT)
    return FAULT_ERROR;

  return roll < ERROR_PERCENT + SLOW_PERCENT ? FAULT_SLOW : FAULT_NONE;
}

static void
on_ended (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  g_autofree Request *request = data;
  g_autofree char *expected = g_strdup_printf ("item %u", request->item);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) answer =
      mediator_dispatcher_send_variant_finish (MEDIATOR_DISPATCHER (dispatcher), result, &error);
  double latency = (double) (g_get_monotonic_time () - request->start) / 1000;
  Side *side = request->side;

  side->n_ended++;
  if (answer != NULL && g_str_equal (g_variant_get_string (answer, NULL), expected))
    g_array_append_val (side->latencies, latency);
  else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_FAILED)
           && !g_error_matches (error, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED))
    side->n_wrong++;
}

static gboolean
send_next (gpointer sides)
{
  guint item = g_atomic_int_add (&n_sent, 1);

  for (Side *side = sides; side < (Side *) sides + N_SIDES; side++)
    {
      Request request = { side, item, g_get_monotonic_time () };

      if (item == OUTAGE_FIRST)
        side->before_outage = server_count_requests (side->server);
      else if (item == OUTAGE_FIRST + OUTAGE_LENGTH)
        side->in_outage = server_count_requests (side->server) - side->before_outage;

      mediator_dispatcher_send_variant_async (side->shop->dispatcher, "search.get",
                                              g_variant_new_uint32 (item), NULL, on_ended,
                                              g_memdup2 (&request, sizeof request));
    }

  return item + 1 < N_REQUESTS;
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static double
get_percentile (const Side *side, guint percent)
{
  GArray *sorted = side->latencies;

  g_array_sort (sorted, compare_doubles);

  return sorted->len > 0 ? g_array_index (sorted, double, (sorted->len * percent - 1) / 100) : 0;
}

static void
print_row (const char *label, int n_decimals, const char *unit, double without, double with)
{
  screen_print (TONE_PLAIN, "   %-32s%13.*f %-2s", label, n_decimals, without, unit);
  screen_print (TONE_STRONG, "%13.*f%s%s\n", n_decimals, with, *unit != '\0' ? " " : "", unit);
}

static void
print_table (const Side *without, const Side *with)
{
  screen_print (TONE_QUIET, "   %-32s%16s%16s\n", "", "without plugin", "with plugin");
  print_row ("requests answered", 1, "%", 100.0 * without->latencies->len / N_REQUESTS,
             100.0 * with->latencies->len / N_REQUESTS);
  print_row ("p50 of those answered", 1, "ms", get_percentile (without, 50),
             get_percentile (with, 50));
  print_row ("p99 of those answered", 1, "ms", get_percentile (without, 99),
             get_percentile (with, 99));
  print_row ("calls that reached the server", 0, "", server_count_requests (without->server),
             server_count_requests (with->server));
  print_row ("  of them, during the outage", 0, "", without->in_outage, with->in_outage);
  screen_print (TONE_PLAIN, "\n");
}

void
compare_under_load (void)
{
  g_autofree char *setting = g_strdup_printf (
      "%d requests, one every %d ms. The server fails %d%% of them, and\n"
      "   takes %d ms for %d%%. In the middle, for %d requests, it fails them all.",
      N_REQUESTS, GAP_MS, ERROR_PERCENT, SLOW_MS, SLOW_PERCENT, OUTAGE_LENGTH);
  Side sides[N_SIDES] = { 0 };

  screen_begin_scene ("The same load, without and with the plugin", setting);
  for (Side *side = sides; side < sides + N_SIDES; side++)
    {
      side->server = server_new (choose_fault);
      side->shop = shop_new (server_get_port (side->server));
      side->latencies = g_array_new (FALSE, FALSE, sizeof (double));
    }
  shop_load_policy (sides[WITH].shop);

  g_timeout_add (GAP_MS, send_next, sides);
  while (sides[WITHOUT].n_ended < N_REQUESTS || sides[WITH].n_ended < N_REQUESTS)
    g_main_context_iteration (NULL, TRUE);

  print_table (&sides[WITHOUT], &sides[WITH]);
  screen_check (sides[WITHOUT].n_wrong + sides[WITH].n_wrong == 0,
                "Every request ended with its own item, the server’s error or a refusal.");
  screen_check (sides[WITH].latencies->len > sides[WITHOUT].latencies->len,
                "With the plugin, the same handlers answered more.");

  for (Side *side = sides; side < sides + N_SIDES; side++)
    {
      shop_free (side->shop);
      server_free (side->server);
      g_array_unref (side->latencies);
    }
}
