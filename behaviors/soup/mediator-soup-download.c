/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A download is one call, which has the caller's deadline, trace and progress listener.
 * Its handler makes a nested send to each mirror in turn. */

#include "mediator-soup-download.h"

#include <glib/gi18n-lib.h>

#include "mediator-internal.h"
#include "mediator-soup-client-private.h"
#include "mediator-soup-error.h"

#define SHA256_DIGITS 64
/* How often a download stays with a mirror that failed but may be blameless. */
#define MAX_EXCUSES 3

typedef enum
{
  NEXT_SEND,
  NEXT_SYNC,
  NEXT_ANSWER,
} Next;

typedef struct
{
  MediatorSoupClient *client;
  ChildCancellable child;
  GPtrArray *mirrors; /* GUri; those that were given, then again those that were put off */
  guint n_given;
  Transfer *transfer;

  MediatorCall *call; /* until it is answered, its handler keeps the download alive */
  guint mirror;
  MediatorSoupRequest *request; /* to that mirror */
  guint n_excuses;
  MediatorOutcome *outcome; /* of the last mirror */
} Download;

static void
download_clear (gpointer data)
{
  Download *self = data;

  g_clear_pointer (&self->outcome, mediator_outcome_free);
  g_clear_object (&self->request);
  g_clear_pointer (&self->transfer, _mediator_soup_transfer_unref);
  g_ptr_array_unref (self->mirrors);
  g_object_unref (self->client);
}

static void
download_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, download_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Download, download_unref)

/* The message does not quote the address, which may hold a password. */
static gboolean
add_mirror (Download *self, const char *address, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse (address, SOUP_HTTP_URI_FLAGS, NULL);

  if (uri != NULL && g_uri_get_host (uri) != NULL && *g_uri_get_host (uri) != '\0'
      && g_strv_contains ((const char *[]){ "http", "https", NULL }, g_uri_get_scheme (uri)))
    {
      g_ptr_array_add (self->mirrors, g_steal_pointer (&uri));
      return TRUE;
    }

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _ ("Address %u of the download is not a whole http or https URL"),
               self->mirrors->len + 1);

  return FALSE;
}

static gboolean
set_up (Download *self,
        const char *const *mirrors,
        GFile *destination,
        const char *sha256,
        GError **error)
{
  PartialFile *file;

  if (*mirrors == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _ ("A download needs at least one address"));
      return FALSE;
    }

  for (; *mirrors != NULL; mirrors++)
    {
      if (!add_mirror (self, *mirrors, error))
        return FALSE;
    }
  self->n_given = self->mirrors->len;

  if (sha256 != NULL
      && (strspn (sha256, "0123456789abcdefABCDEF") != SHA256_DIGITS
          || sha256[SHA256_DIGITS] != '\0'))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _ ("A SHA-256 must be 64 hexadecimal digits"));
      return FALSE;
    }

  file = _mediator_soup_partial_file_new (destination, error);
  if (file != NULL)
    self->transfer = _mediator_soup_transfer_new (file, sha256);

  return file != NULL;
}

/* If it cannot begin, its outcome is set. */
static Download *
download_new (MediatorSoupClient *client,
              const char *const *mirrors,
              GFile *destination,
              const char *sha256,
              GCancellable *cancellable)
{
  Download *self = g_atomic_rc_box_new0 (Download);
  g_autoptr (GError) error = NULL;

  self->client = g_object_ref (client);
  self->mirrors = g_ptr_array_new_with_free_func ((GDestroyNotify) g_uri_unref);
  self->outcome = set_up (self, mirrors, destination, sha256, &error)
                      ? _mediator_soup_client_begin (client, &self->child, cancellable)
                      : mediator_outcome_new_for_error (error, NULL, MEDIATOR_OUTCOME_PERMANENT);

  return self;
}

static void
pass_progress_on (gint64 amount, gint64 total, gpointer call)
{
  mediator_call_report_progress_full (call, amount, total);
}

static MediatorOptions *
new_options (Download *self)
{
  MediatorOptions *options = mediator_options_new ();

  mediator_options_set_parent (options, self->call);
  mediator_options_set_progress_func (options, pass_progress_on, g_object_ref (self->call),
                                      g_object_unref);

  return options;
}

/* Ranges and checksums are of the bytes as the server has them, so nothing is decoded. */
static MediatorSoupRequest *
new_request (Download *self)
{
  g_autoptr (SoupMessage) message =
      soup_message_new_from_uri (SOUP_METHOD_GET, self->mirrors->pdata[self->mirror]);
  MediatorSoupRequest *request = mediator_soup_request_new (message, NULL);

  soup_message_headers_append (soup_message_get_request_headers (message), "Accept-Encoding",
                               "identity");
  soup_message_disable_feature (message, SOUP_TYPE_CONTENT_DECODER);
  soup_message_disable_feature (message, SOUP_TYPE_CACHE);
  request->transfer = _mediator_soup_transfer_ref (self->transfer);
  request->has_other_mirror = self->mirror < self->n_given && self->mirror + 1 < self->mirrors->len;
  g_set_object (&self->request, request);

  return request;
}

static void
replace_with_error (MediatorOutcome *outcome, GError *error)
{
  mediator_outcome_clear (outcome);
  mediator_outcome_take_error (outcome, error);
}

/* Takes over the outcome of a mirror. */
static Next
judge (Download *self, MediatorOutcome *outcome)
{
  MediatorSoupResponse *response = mediator_soup_response_from_outcome (outcome);
  GError *error = NULL;

  g_clear_pointer (&self->outcome, mediator_outcome_free);
  self->outcome = outcome;

  if (mediator_outcome_is_cancelled (outcome))
    return NEXT_ANSWER;

  if (_mediator_soup_transfer_is_complete (self->transfer))
    {
      if (_mediator_soup_transfer_verify (self->transfer, &error))
        {
          /* A timeout may have answered just as the last byte was written. */
          if (outcome->error != NULL)
            mediator_outcome_clear (outcome);
          return NEXT_SYNC;
        }
    }
  else if (response != NULL)
    error = _mediator_soup_error_new_status (response);
  else if (outcome->error == NULL)
    error = g_error_new_literal (MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                                 _ ("The pipeline answered a download with a value of its own"));

  if (error != NULL)
    replace_with_error (outcome, error);

  if (mediator_call_is_cancelled (self->call)
      || _mediator_soup_transfer_cannot_write (self->transfer))
    return NEXT_ANSWER;
  if (_mediator_soup_transfer_take_excuse (self->transfer) && self->n_excuses++ < MAX_EXCUSES)
    return NEXT_SEND;

  if (g_atomic_int_get (&self->request->was_put_off))
    g_ptr_array_add (self->mirrors, g_uri_ref (self->mirrors->pdata[self->mirror]));
  _mediator_soup_transfer_change_mirror (self->transfer);

  return ++self->mirror < self->mirrors->len ? NEXT_SEND : NEXT_ANSWER;
}

static void
sync_file (Download *self)
{
  GError *error = NULL;

  if (!_mediator_soup_partial_file_sync (_mediator_soup_transfer_get_file (self->transfer), &error))
    replace_with_error (self->outcome, error);
}

static gboolean
answer (Download *self)
{
  g_autoptr (MediatorCall) call = g_steal_pointer (&self->call);

  return mediator_call_return_outcome (call, self->outcome);
}

static gboolean
download_run (MediatorCall *call, gpointer data, GError **error)
{
  Download *self = data;
  Next next = NEXT_SEND;

  self->call = g_object_ref (call);
  while (next == NEXT_SEND)
    {
      g_autoptr (MediatorSoupRequest) request = new_request (self);
      g_autoptr (MediatorOptions) options = new_options (self);

      next = judge (self, mediator_soup_client_send_full (self->client, request, options, NULL));
    }

  if (next == NEXT_SYNC)
    sync_file (self);

  return answer (self);
}

static void send_to_mirror (Download *self);

static void
sync_in_thread (GTask *task, gpointer source, gpointer self, GCancellable *cancellable)
{
  sync_file (self);
  g_task_return_boolean (task, TRUE);
}

static void
on_synced (GObject *source, GAsyncResult *result, gpointer self)
{
  answer (self);
}

static void
on_mirror_answered (GObject *client, GAsyncResult *result, gpointer data)
{
  Download *self = data;
  Next next = judge (self, mediator_soup_client_send_full_finish (self->client, result));

  if (next == NEXT_SEND)
    send_to_mirror (self);
  else if (next == NEXT_SYNC)
    {
      g_autoptr (GTask) task = g_task_new (NULL, NULL, on_synced, self);

      g_task_set_task_data (task, self, NULL);
      g_task_run_in_thread (task, sync_in_thread);
    }
  else
    answer (self);
}

static void
send_to_mirror (Download *self)
{
  g_autoptr (MediatorSoupRequest) request = new_request (self);
  g_autoptr (MediatorOptions) options = new_options (self);

  mediator_soup_client_send_full_async (self->client, request, options, NULL, on_mirror_answered,
                                        self);
}

static gboolean
download_start (MediatorCall *call, gpointer data, GError **error)
{
  Download *self = data;

  self->call = g_object_ref (call);
  send_to_mirror (self);

  return TRUE;
}

/* It has no strategies: each mirror is tried under the client's. */
static MediatorPipeline *
new_pipeline (Download *self)
{
  g_autoptr (MediatorPipeline) inner =
      _mediator_soup_client_dup_adapted_pipeline (self->client, TRUE);

  return g_object_new (MEDIATOR_TYPE_PIPELINE, "name", "download", "clock",
                       mediator_pipeline_get_clock (inner), NULL);
}

static MediatorHandler *
new_handler (Download *self, MediatorRunFlags flags, MediatorCallFunc func)
{
  return MEDIATOR_HANDLER (mediator_callback_new ("download", flags, func,
                                                  g_atomic_rc_box_acquire (self), download_unref));
}

/* The file is put in place last, so that whoever hears of a cancellation still has the old one. */
static MediatorOutcome *
conclude (Download *self, MediatorOutcome *outcome, gboolean is_cancelled)
{
  GError *error = NULL;

  if (is_cancelled)
    g_cancellable_cancel (self->child.cancellable);

  if (outcome->error == NULL
      && (g_cancellable_set_error_if_cancelled (self->child.cancellable, &error)
          || !_mediator_soup_partial_file_place (_mediator_soup_transfer_get_file (self->transfer),
                                                 &error)))
    replace_with_error (outcome, error);

  _mediator_soup_child_cancellable_clear (&self->child);

  return outcome;
}

/**
 * mediator_soup_client_download_full:
 * @self: a client
 * @mirrors: (array zero-terminated=1): addresses of the file, in the order to try them
 * @destination: where to save it
 * @sha256: (nullable): its SHA-256 in hexadecimal, or %NULL not to check it
 * @options: (nullable): a progress listener, a deadline for the whole download, and the like
 * @cancellable: (nullable): a cancellable
 *
 * Does what [method@MediatorSoup.Client.download] does, and gives the whole outcome.
 *
 * Returns: (transfer full): the outcome
 *
 * Since: 1.1
 */
MediatorOutcome *
mediator_soup_client_download_full (MediatorSoupClient *self,
                                    const char *const *mirrors,
                                    GFile *destination,
                                    const char *sha256,
                                    const MediatorOptions *options,
                                    GCancellable *cancellable)
{
  g_autoptr (Download) download = NULL;
  g_autoptr (MediatorPipeline) pipeline = NULL;
  g_autoptr (MediatorHandler) handler = NULL;

  g_return_val_if_fail (MEDIATOR_SOUP_IS_CLIENT (self), NULL);
  g_return_val_if_fail (mirrors != NULL && G_IS_FILE (destination), NULL);

  download = download_new (self, mirrors, destination, sha256, cancellable);
  if (download->outcome != NULL)
    return g_steal_pointer (&download->outcome);

  pipeline = new_pipeline (download);
  handler = new_handler (download, MEDIATOR_RUN_INLINE, download_run);

  return conclude (download,
                   mediator_pipeline_execute_full (pipeline, handler, NULL, options,
                                                   download->child.cancellable),
                   FALSE);
}

/**
 * mediator_soup_client_download:
 * @self: a client
 * @mirrors: (array zero-terminated=1): addresses of the file, in the order to try them
 * @destination: where to save it; it must have a local path, in a folder that exists
 * @sha256: (nullable): its SHA-256 in hexadecimal, or %NULL not to check it
 * @options: (nullable): a progress listener, a deadline for the whole download, and the like
 * @cancellable: (nullable): a cancellable
 * @error: return location for an error
 *
 * Saves a file of any size, in constant memory.
 *
 * Each mirror is tried under the client's pipeline, and an attempt continues where
 * the last one stopped if the file is provably the same. When a mirror fails in any
 * way, the next one is tried. One that cannot be reached is left at once, and tried again
 * after the others. The error is that of the last one tried: a status other than the
 * file's is %MEDIATOR_SOUP_ERROR_STATUS, and a wrong checksum %MEDIATOR_SOUP_ERROR_CHECKSUM.
 *
 * @destination changes only on success, and then in one step.
 *
 * Returns: %TRUE if the whole file is in place
 *
 * Since: 1.1
 */
gboolean
mediator_soup_client_download (MediatorSoupClient *self,
                               const char *const *mirrors,
                               GFile *destination,
                               const char *sha256,
                               const MediatorOptions *options,
                               GCancellable *cancellable,
                               GError **error)
{
  g_autoptr (MediatorOutcome) outcome =
      mediator_soup_client_download_full (self, mirrors, destination, sha256, options, cancellable);

  return outcome != NULL && _mediator_outcome_propagate (outcome, NULL, error);
}

static void
on_executed (GObject *pipeline, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  g_autoptr (Download) download = g_task_get_task_data (task);
  gboolean is_cancelled = mediator_result_is_cancelled (result);

  _mediator_soup_task_return (
      task, conclude (download,
                      mediator_pipeline_execute_full_finish (MEDIATOR_PIPELINE (pipeline), result),
                      is_cancelled));
}

/**
 * mediator_soup_client_download_async:
 * @self: a client
 * @mirrors: (array zero-terminated=1): addresses of the file, in the order to try them
 * @destination: where to save it
 * @sha256: (nullable): its SHA-256 in hexadecimal, or %NULL not to check it
 * @options: (nullable): a progress listener, a deadline for the whole download, and the like
 * @cancellable: (nullable): a cancellable
 * @callback: called on the thread-default main context, never before this returns
 * @user_data: data for @callback
 *
 * Starts what [method@MediatorSoup.Client.download] does. The file is written and
 * checked on another thread.
 *
 * Since: 1.1
 */
void
mediator_soup_client_download_async (MediatorSoupClient *self,
                                     const char *const *mirrors,
                                     GFile *destination,
                                     const char *sha256,
                                     const MediatorOptions *options,
                                     GCancellable *cancellable,
                                     GAsyncReadyCallback callback,
                                     gpointer user_data)
{
  g_autoptr (Download) download = NULL;
  g_autoptr (MediatorPipeline) pipeline = NULL;
  g_autoptr (MediatorHandler) handler = NULL;
  g_autoptr (GTask) task = NULL;

  g_return_if_fail (MEDIATOR_SOUP_IS_CLIENT (self));
  g_return_if_fail (mirrors != NULL && G_IS_FILE (destination));

  task = _mediator_soup_task_new (self, cancellable, callback, user_data);
  download = download_new (self, mirrors, destination, sha256, cancellable);
  if (download->outcome != NULL)
    {
      _mediator_soup_task_return (task, g_steal_pointer (&download->outcome));
      return;
    }

  pipeline = new_pipeline (download);
  handler = new_handler (download, MEDIATOR_RUN_ASYNC, download_start);
  g_task_set_task_data (task, g_atomic_rc_box_acquire (download), NULL);
  mediator_pipeline_execute_full_async (pipeline, handler, NULL, options,
                                        download->child.cancellable, on_executed,
                                        g_object_ref (task));
}

/**
 * mediator_soup_client_download_finish:
 * @self: a client
 * @result: the result given to the callback
 * @error: return location for an error
 *
 * Finishes a download.
 *
 * Returns: %TRUE if the whole file is in place
 *
 * Since: 1.1
 */
gboolean
mediator_soup_client_download_finish (MediatorSoupClient *self,
                                      GAsyncResult *result,
                                      GError **error)
{
  g_autoptr (MediatorOutcome) outcome = NULL;

  g_return_val_if_fail (g_task_is_valid (result, self), FALSE);

  outcome = _mediator_soup_task_propagate (G_TASK (result));

  return _mediator_outcome_propagate (outcome, NULL, error);
}

/**
 * mediator_soup_client_download_full_finish:
 * @self: a client
 * @result: the result given to the callback of [method@MediatorSoup.Client.download_async]
 *
 * Finishes a download, and gives the whole outcome.
 *
 * Returns: (transfer full): the outcome
 *
 * Since: 1.1
 */
MediatorOutcome *
mediator_soup_client_download_full_finish (MediatorSoupClient *self, GAsyncResult *result)
{
  return mediator_soup_client_send_full_finish (self, result);
}
