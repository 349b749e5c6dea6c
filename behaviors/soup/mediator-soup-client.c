/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <glib/gi18n-lib.h>

#include "mediator-behaviors-internal.h"
#include "mediator-soup-client-private.h"
#include "mediator-soup-preset.h"

/**
 * MediatorSoupClient:
 *
 * Sends HTTP requests through a libsoup session, under a pipeline.
 *
 * Each attempt is a fresh message with the same body. A request whose method is
 * not idempotent, such as POST or PATCH, is repeated only if no connection was
 * made, or its message has the flag %SOUP_MESSAGE_IDEMPOTENT.
 *
 * Any thread may use a client.
 *
 * Since: 1.0
 */

/* libsoup's own 10 and 2 would keep most requests waiting. */
#define MAX_CONNECTIONS 256
#define MAX_CONNECTIONS_PER_HOST 32

typedef struct
{
  MediatorPipeline *given;
  MediatorPipeline *for_sends; /* these two are adapted from it */
  MediatorPipeline *for_downloads;
} Pipelines;

struct _MediatorSoupClient
{
  GObject parent_instance;

  SoupSession *session;
  gboolean use_thread_pool;
  gboolean use_http2;

  Transport *transport;
  MediatorHandler *blocking_handler;
  MediatorHandler *async_handler;

  GMutex lock;
  Pipelines pipelines;
};

G_DEFINE_FINAL_TYPE (MediatorSoupClient, mediator_soup_client, G_TYPE_OBJECT)

static const MediatorSetting settings[] = {
  /**
   * MediatorSoupClient:session:
   *
   * The session. By default it is a new one, with up to 32 connections to a host and 256 in all.
   * The timeout of that one applies only to streams, and under a pipeline that has none.
   *
   * Since: 1.0
   */
  { "session", MEDIATOR_SETTING_OBJECT, G_STRUCT_OFFSET (MediatorSoupClient, session),
    .get_type = soup_session_get_type },

  /**
   * MediatorSoupClient:pipeline:
   *
   * The pipeline. By default it is Resilient, named `http`, from [func@MediatorSoup.create_preset].
   *
   * Since: 1.0
   */
  { "pipeline", MEDIATOR_SETTING_OBJECT, G_STRUCT_OFFSET (MediatorSoupClient, pipelines.given),
    .get_type = mediator_pipeline_get_type },

  /**
   * MediatorSoupClient:use-thread-pool:
   *
   * Whether the attempts of blocking sends run on the library's thread pool, so
   * that a hedge can overlap them. Validators and libsoup's signals then run
   * there too, which GJS does not allow.
   *
   * Since: 1.0
   */
  { "use-thread-pool", MEDIATOR_SETTING_BOOLEAN,
    G_STRUCT_OFFSET (MediatorSoupClient, use_thread_pool) },

  /**
   * MediatorSoupClient:use-http2:
   *
   * Whether to offer HTTP/2 to a server that also speaks HTTP/1.1. libsoup does not
   * report an HTTP/2 stream that is reset in the middle of a body, so such an attempt
   * ends only with its timeout.
   *
   * Since: 1.1
   */
  { "use-http2", MEDIATOR_SETTING_BOOLEAN, G_STRUCT_OFFSET (MediatorSoupClient, use_http2) },
};

static void
transport_clear (gpointer data)
{
  Transport *transport = data;

  g_object_unref (transport->closing);
  g_object_unref (transport->session);
}

static void
transport_unref (gpointer transport)
{
  g_atomic_rc_box_release_full (transport, transport_clear);
}

static MediatorHandler *
new_handler (Transport *transport, MediatorRunFlags flags, MediatorCallFunc func)
{
  return MEDIATOR_HANDLER (mediator_callback_new (
      "http", flags, func, g_atomic_rc_box_acquire (transport), transport_unref));
}

static void
pipelines_clear (Pipelines *self)
{
  g_clear_object (&self->for_downloads);
  g_clear_object (&self->for_sends);
  g_clear_object (&self->given);
}

/* Sends that are running finish under the old one. */
void
_mediator_soup_client_set_pipeline (MediatorSoupClient *self, MediatorPipeline *pipeline)
{
  Transport *transport = self->transport;
  Pipelines next = { g_object_ref (pipeline),
                     _mediator_soup_pipeline_adapt (pipeline, transport, FALSE),
                     _mediator_soup_pipeline_adapt (pipeline, transport, TRUE) };
  Pipelines old;

  g_mutex_lock (&self->lock);
  old = self->pipelines;
  self->pipelines = next;
  g_mutex_unlock (&self->lock);

  g_atomic_int_set (&transport->lifts_timeout,
                    transport->owns_session
                        && _mediator_soup_pipeline_has_timeout (MEDIATOR_BEHAVIOR (pipeline)));
  pipelines_clear (&old);
}

static void
mediator_soup_client_constructed (GObject *object)
{
  MediatorSoupClient *self = MEDIATOR_SOUP_CLIENT (object);
  Transport *transport = self->transport = g_atomic_rc_box_new (Transport);
  gboolean owns_session = self->session == NULL;

  G_OBJECT_CLASS (mediator_soup_client_parent_class)->constructed (object);

  /* The client's reference to the session passes to the transport, which outlives it. */
  if (owns_session)
    self->session = soup_session_new_with_options (
        "max-conns", MAX_CONNECTIONS, "max-conns-per-host", MAX_CONNECTIONS_PER_HOST, NULL);
  *transport = (Transport){ self->session, g_cancellable_new (), owns_session, self->use_http2 };

  if (self->pipelines.given == NULL)
    {
      g_autoptr (MediatorPreset) preset = mediator_soup_create_preset ();

      self->pipelines.given =
          MEDIATOR_PIPELINE (mediator_resilient_new_from_preset ("http", preset, NULL));
    }

  _mediator_soup_client_set_pipeline (self, self->pipelines.given);
  self->async_handler = new_handler (transport, MEDIATOR_RUN_ASYNC, _mediator_soup_attempt_start);
  self->blocking_handler = new_handler (
      transport, self->use_thread_pool ? MEDIATOR_RUN_THREAD_POOL : MEDIATOR_RUN_INLINE,
      _mediator_soup_attempt_run);
}

static void
mediator_soup_client_finalize (GObject *object)
{
  MediatorSoupClient *self = MEDIATOR_SOUP_CLIENT (object);

  g_object_unref (self->blocking_handler);
  g_object_unref (self->async_handler);
  pipelines_clear (&self->pipelines);
  transport_unref (self->transport);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (mediator_soup_client_parent_class)->finalize (object);
}

static void
mediator_soup_client_class_init (MediatorSoupClientClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = mediator_soup_client_constructed;
  G_OBJECT_CLASS (klass)->finalize = mediator_soup_client_finalize;
  _mediator_settings_install (G_OBJECT_CLASS (klass), settings, G_N_ELEMENTS (settings));
}

static void
mediator_soup_client_init (MediatorSoupClient *self)
{
  g_mutex_init (&self->lock);
}

/**
 * mediator_soup_client_new:
 * @session: (nullable): a session, or %NULL for a new one
 * @pipeline: (nullable): a pipeline, or %NULL for the HTTP preset
 *
 * Creates a client.
 *
 * Returns: (transfer full): a new client
 *
 * Since: 1.0
 */
MediatorSoupClient *
mediator_soup_client_new (SoupSession *session, MediatorPipeline *pipeline)
{
  return g_object_new (MEDIATOR_SOUP_TYPE_CLIENT, "session", session, "pipeline", pipeline, NULL);
}

/**
 * mediator_soup_client_get_session:
 * @self: a client
 *
 * Gets the session.
 *
 * Returns: (transfer none): the session
 *
 * Since: 1.0
 */
SoupSession *
mediator_soup_client_get_session (MediatorSoupClient *self)
{
  g_return_val_if_fail (MEDIATOR_SOUP_IS_CLIENT (self), NULL);

  return self->session;
}

/**
 * mediator_soup_client_get_pipeline:
 * @self: a client
 *
 * Gets the pipeline, as to listen to its strategies. One from a policy file is
 * replaced by each reload, so only the thread that reloads may ask for it.
 *
 * Returns: (transfer none): the pipeline
 *
 * Since: 1.0
 */
MediatorPipeline *
mediator_soup_client_get_pipeline (MediatorSoupClient *self)
{
  g_return_val_if_fail (MEDIATOR_SOUP_IS_CLIENT (self), NULL);

  return self->pipelines.given;
}

/**
 * mediator_soup_client_close:
 * @self: a client
 *
 * Cancels the sends and downloads that are running, and has later ones refused as `closed`.
 * If the client made its own session, that one's connections and streams end too.
 *
 * Any thread may call it, any number of times.
 *
 * Since: 1.1
 */
void
mediator_soup_client_close (MediatorSoupClient *self)
{
  g_return_if_fail (MEDIATOR_SOUP_IS_CLIENT (self));

  g_cancellable_cancel (self->transport->closing);
  if (self->transport->owns_session)
    soup_session_abort (self->transport->session);
}

MediatorOutcome *
_mediator_soup_client_begin (MediatorSoupClient *self,
                             ChildCancellable *child,
                             GCancellable *cancellable)
{
  g_autoptr (GError) error = NULL;

  if (!g_cancellable_is_cancelled (self->transport->closing))
    {
      _mediator_soup_child_cancellable_init (child, cancellable, self->transport->closing);
      return NULL;
    }

  error = mediator_error_new_refused ("closed", _ ("The HTTP client is closed"), 0, NULL);

  return mediator_outcome_new_for_error (error, NULL, MEDIATOR_OUTCOME_PERMANENT);
}

MediatorPipeline *
_mediator_soup_client_dup_adapted_pipeline (MediatorSoupClient *self, gboolean for_download)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return g_object_ref (for_download ? self->pipelines.for_downloads : self->pipelines.for_sends);
}

MediatorHandler *
_mediator_soup_client_get_handler (MediatorSoupClient *self, gboolean blocking)
{
  return blocking ? self->blocking_handler : self->async_handler;
}
