/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* A dispatcher on a manual clock with one scripted handler, which a test drives
 * the same way whether its sends block or not. */

#include <mediator-behaviors.h>

G_BEGIN_DECLS

#define DRIVER_KIND "test.kind"
#define DRIVER_ERROR (g_quark_from_static_string ("driver-error"))

typedef enum
{
  DRIVER_ASYNC,           /* async sends; the handler answers from a timer */
  DRIVER_BLOCKING,        /* blocking sends; the handler answers from a timer */
  DRIVER_BLOCKING_INLINE, /* blocking sends; the handler blocks, moving the clock */
} SendDriverMode;

typedef enum
{
  GIVES_END,   /* ends a script, whose last entry repeats */
  GIVES_OK,    /* the number of the attempt, as an int */
  GIVES_ERROR, /* DRIVER_ERROR, with the number of the attempt as its code */
  GIVES_CANCELLED,
  GIVES_NOT_FOUND,
  GIVES_CRASH,
  GIVES_UNAVAILABLE, /* a value whose HTTP status is 503 */
} Gives;

typedef struct
{
  int takes_ms;
  Gives gives;
  gboolean ignores_cancel;
  int retry_after_ms;
  void (*on_start) (MediatorCall *call); /* such as mediator_call_commit */
} Attempt;

#define SCRIPT(...) ((const Attempt[]){ __VA_ARGS__, { 0, GIVES_END } })

typedef struct
{
  MediatorOutcome *outcome; /* %NULL until it has ended */
  int end_ms;
  GString *starts; /* the times at which the handler started, as "0 15 40" */
  guint n_starts;

  /*< private >*/
  struct _SendDriver *driver;
  Attempt *script;
  GCancellable *cancellable;
} Sent;

typedef struct _SendDriver
{
  SendDriverMode mode;
  MediatorManualClock *clock;
  MediatorDispatcher *dispatcher;
  MediatorOptions *options; /* used by every send */
  int n_running;            /* handlers that have not really ended */

  /*< private >*/
  GPtrArray *sent;
} SendDriver;

typedef void (*SendDriverTest) (SendDriver *driver);

/* Adds @path/async and @path/blocking. Afterwards the driver checks that every
 * send has ended and that no timer or handler is left. */
void driver_add (const char *path, SendDriverTest test);

/* Adds @path/inline too, for rules that also hold for a handler that blocks. */
void driver_add_all (const char *path, SendDriverTest test);

/* For tests that need several sends at once, or are about one mode. */
void driver_add_mode (const char *path, SendDriverMode mode, SendDriverTest test);

/* Attaches Resilient, named "policy", to every kind. Takes over the strategies. */
void driver_use (SendDriver *driver, ...) G_GNUC_NULL_TERMINATED;

/* Sends, and moves the clock until the send has ended. The driver owns the result. */
Sent *driver_send (SendDriver *driver, const Attempt *script);
Sent *driver_send_and_cancel (SendDriver *driver, const Attempt *script, int cancel_after_ms);

/* Starts an async send, and returns at once. */
Sent *driver_start (SendDriver *driver, const Attempt *script);
void driver_cancel (Sent *sent);

int driver_now (SendDriver *driver);
void driver_advance_to (SendDriver *driver, int time_ms);

/* Moves the clock until no timer is left and every handler has really ended. */
void driver_settle (SendDriver *driver);

/* As "ok 3 at 45 after 0 15 40", "error 2 at ...", "cancelled at ...", or with a reason. */
char *driver_describe (const Sent *sent);

#define assert_sent(sent, expected)                                                                \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autofree char *actual = driver_describe (sent);                                              \
    g_assert_cmpstr (actual, ==, expected);                                                        \
  }                                                                                                \
  G_STMT_END

G_END_DECLS
