/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One request at a time, with each step told. */

#include "scenes.h"

#include "screen.h"
#include "server.h"
#include "shop.h"

enum
{
  ITEM_FAILS_TWICE = 1,
  ITEM_STALLS_ONCE,
  ITEM_HALF_SENT,
  ITEM_HEALTHY,
  ITEM_STALLS,
};

typedef struct
{
  Server *server;
  Shop *shop;
  GString *states; /* that the circuit has taken */

  /* Of the last send. */
  GVariant *answer;
  GError *error;
  guint requests_before;
} Stage;

static Fault
choose_fault (guint item, guint n_earlier)
{
  switch (item)
    {
    case ITEM_FAILS_TWICE:
      return n_earlier < 2 ? FAULT_ERROR : FAULT_NONE;
    case ITEM_STALLS_ONCE:
      return n_earlier == 0 ? FAULT_STALL : FAULT_NONE;
    case ITEM_HALF_SENT:
      return FAULT_STALL_BODY;
    case ITEM_STALLS:
      return FAULT_STALL;
    default:
      return FAULT_NONE;
    }
}

static void
on_event (GObject *strategy, const MediatorEvent *event, Stage *stage)
{
  if (g_str_equal (event->name, "retry"))
    screen_say (TONE_STRATEGY, event->source, "trying again in %d ms", event->delay_ms);
  else if (g_str_equal (event->name, "give-up"))
    screen_say (TONE_STRATEGY, event->source, "giving up (%s)", event->detail);
  else if (g_str_equal (event->name, "hedge"))
    screen_say (TONE_STRATEGY, event->source, "no answer yet; starting another attempt beside it");
  else if (g_str_equal (event->name, "timeout"))
    screen_say (TONE_STRATEGY, event->source, "cancelled the attempt after %d ms", event->delay_ms);
  else if (g_str_equal (event->name, "state-change"))
    {
      screen_say (TONE_STRATEGY, event->source, "the circuit is %s", event->detail);
      g_string_append_printf (stage->states, " %s", event->detail);
    }
}

static void
listen_to (Stage *stage, const char *policy, const char *name)
{
  g_autoptr (GObject) strategy = NULL;

  g_signal_emit_by_name (mediator_peas_host_get_plugin (stage->shop->plugins, "resilient"),
                         "lookup", policy, name, &strategy);
  g_signal_connect (strategy, "event", G_CALLBACK (on_event), stage);
}

static gboolean
set_flag (gpointer flag)
{
  *(gboolean *) flag = TRUE;

  return G_SOURCE_REMOVE;
}

static void
pause_for (guint milliseconds)
{
  gboolean over = FALSE;

  g_timeout_add (milliseconds, set_flag, &over);
  while (!over)
    g_main_context_iteration (NULL, TRUE);
}

static GVariant *
begin_send (Stage *stage, const char *kind, guint item)
{
  g_clear_pointer (&stage->answer, g_variant_unref);
  g_clear_error (&stage->error);
  stage->requests_before = server_count_requests (stage->server);
  stage->shop->n_started = stage->shop->n_cancelled = 0;
  screen_say (TONE_STRONG, "caller", "sends %s", kind);

  return g_variant_new_uint32 (item);
}

static void
tell_outcome (Stage *stage)
{
  if (stage->answer != NULL)
    screen_say (TONE_STRONG, "caller", "gets “%s”", g_variant_get_string (stage->answer, NULL));
  else if (mediator_error_get_reason (stage->error) != NULL)
    screen_say (TONE_STRONG, "caller", "is refused: %s", mediator_error_get_reason (stage->error));
  else
    screen_say (TONE_STRONG, "caller", "fails: %s", stage->error->message);
}

static void
on_sent (GObject *dispatcher, GAsyncResult *result, gpointer data)
{
  Stage *stage = data;

  stage->answer = mediator_dispatcher_send_variant_finish (MEDIATOR_DISPATCHER (dispatcher), result,
                                                           &stage->error);
  tell_outcome (stage);
}

static void
start_send (Stage *stage, const char *kind, guint item, GCancellable *cancellable)
{
  mediator_dispatcher_send_variant_async (
      stage->shop->dispatcher, kind, begin_send (stage, kind, item), cancellable, on_sent, stage);
}

static gboolean
has_ended (Stage *stage)
{
  return stage->answer != NULL || stage->error != NULL;
}

static void
finish_send (Stage *stage)
{
  while (!has_ended (stage))
    g_main_context_iteration (NULL, TRUE);
  shop_wait_for_handlers (stage->shop);
}

static void
send_and_wait (Stage *stage, const char *kind, guint item)
{
  start_send (stage, kind, item, NULL);
  finish_send (stage);
}

static guint
count_requests (Stage *stage)
{
  return server_count_requests (stage->server) - stage->requests_before;
}

static gboolean
was_refused (Stage *stage, const char *reason)
{
  return g_error_matches (stage->error, MEDIATOR_ERROR, MEDIATOR_ERROR_REFUSED)
         && g_str_equal (mediator_error_get_reason (stage->error), reason);
}

static void
play_retry (Stage *stage)
{
  screen_begin_scene ("A retry recovers", "The server fails twice.");
  send_and_wait (stage, "prices.get", ITEM_FAILS_TWICE);
  screen_check (stage->answer != NULL && count_requests (stage) == 3,
                "The third attempt answered, and the caller saw no failure.");
}

static void
play_hedge (Stage *stage)
{
  screen_begin_scene ("A hedge overtakes a stall", "The server never answers the first request.");
  send_and_wait (stage, "search.get", ITEM_STALLS_ONCE);
  screen_check (stage->answer != NULL && stage->shop->n_cancelled > 0,
                "One attempt answered, and the stalled one was cancelled.");
}

static void
play_timeout (Stage *stage)
{
  screen_begin_scene ("A timeout aborts a socket read",
                      "The server stops halfway through its answer. The handler blocks, reading.");
  stage->answer = mediator_dispatcher_send_variant (
      stage->shop->dispatcher, "report.get", begin_send (stage, "report.get", ITEM_HALF_SENT), NULL,
      &stage->error);
  tell_outcome (stage);
  screen_check (was_refused (stage, "timeout") && stage->shop->n_cancelled == 1,
                "The read was interrupted, and the caller was told why.");
}

static void
play_breaker (Stage *stage)
{
  gboolean refused;

  screen_begin_scene ("The circuit opens, refuses, and closes again",
                      "The server goes down and comes back. Five failures open the circuit.");
  server_go_down (stage->server);
  screen_say (TONE_BAD, "server", "goes down");
  for (int i = 0; i < 3; i++)
    send_and_wait (stage, "prices.get", ITEM_HEALTHY);
  refused = was_refused (stage, "circuit-open") && stage->shop->n_started == 0;

  server_come_up (stage->server);
  screen_say (TONE_GOOD, "server", "is back");
  screen_say (TONE_STRONG, "caller", "waits the %d ms that the refusal named",
              mediator_error_get_retry_after_ms (stage->error));
  pause_for (mediator_error_get_retry_after_ms (stage->error));
  send_and_wait (stage, "prices.get", ITEM_HEALTHY);

  screen_check (refused, "While it was open, a call was refused without running the handler.");
  screen_check (stage->answer != NULL && count_requests (stage) == 1
                    && g_str_equal (stage->states->str, " open half-open closed"),
                "One probe closed it.");
}

static void
play_cancel (Stage *stage)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  screen_begin_scene ("A cancelled call is not retried",
                      "The server stalls, and the caller loses interest.");
  start_send (stage, "prices.get", ITEM_STALLS, cancellable);
  while (count_requests (stage) == 0 && !has_ended (stage))
    pause_for (100);

  screen_say (TONE_STRONG, "caller", "cancels");
  g_cancellable_cancel (cancellable);
  finish_send (stage);

  /* Long enough for a retry to show. */
  pause_for (250);
  screen_check (g_error_matches (stage->error, G_IO_ERROR, G_IO_ERROR_CANCELLED)
                    && stage->shop->n_started == 1 && count_requests (stage) == 1,
                "The server saw one request.");
}

void
play_scenes (void)
{
  g_autoptr (GString) states = g_string_new (NULL);
  g_autoptr (Server) server = server_new (choose_fault);
  g_autoptr (Shop) shop = shop_new (server_get_port (server));
  Stage stage = { server, shop, states };

  shop->narrates = TRUE;
  shop_load_policy (shop);
  listen_to (&stage, "prices", "retry");
  listen_to (&stage, "prices", "breaker");
  listen_to (&stage, "search", "hedge");
  listen_to (&stage, "report", "timeout");

  play_retry (&stage);
  play_hedge (&stage);
  play_timeout (&stage);
  play_breaker (&stage);
  play_cancel (&stage);

  g_clear_pointer (&stage.answer, g_variant_unref);
  g_clear_error (&stage.error);
}
