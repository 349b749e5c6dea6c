/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the address in a `store` setting into an object, through the factories
 * that plugins register. */

#include "mediator-store-private.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  guint id;
  GType store_type;
  char *scheme;
  MediatorStoreFactory factory;
  gpointer user_data;
  GDestroyNotify destroy;
} Registration;

static GMutex lock;
static GSList *registrations; /* newest first */
static guint last_id;

static void
registration_clear (gpointer data)
{
  Registration *self = data;

  if (self->destroy != NULL)
    self->destroy (self->user_data);
  g_free (self->scheme);
}

static void
registration_unref (Registration *self)
{
  g_atomic_rc_box_release_full (self, registration_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Registration, registration_unref)

/**
 * mediator_store_register:
 * @store_type: a store interface, such as [iface@Mediator.BreakerStore]
 * @scheme: a URI scheme, such as `redis`
 * @factory: (scope notified) (closure user_data) (destroy destroy): makes a store from an address
 * @user_data: data for @factory
 * @destroy: frees @user_data
 *
 * Lets every strategy in the process use addresses with @scheme as its `store`.
 * If a scheme is registered more than once, the latest registration holds.
 *
 * Returns: an id for [func@Mediator.store_unregister]
 *
 * Since: 1.0
 */
guint
mediator_store_register (GType store_type,
                         const char *scheme,
                         MediatorStoreFactory factory,
                         gpointer user_data,
                         GDestroyNotify destroy)
{
  Registration registration = { 0, store_type, NULL, factory, user_data, destroy };

  g_return_val_if_fail (G_TYPE_IS_INTERFACE (store_type), 0);
  g_return_val_if_fail (scheme != NULL, 0);
  g_return_val_if_fail (factory != NULL, 0);

  registration.scheme = g_ascii_strdown (scheme, -1);

  g_mutex_lock (&lock);
  registration.id = ++last_id;
  registrations =
      g_slist_prepend (registrations, g_atomic_rc_box_dup (sizeof registration, &registration));
  g_mutex_unlock (&lock);

  return registration.id;
}

/**
 * mediator_store_unregister:
 * @id: what [func@Mediator.store_register] returned
 *
 * Withdraws a factory. The stores that it has made go on working.
 *
 * Since: 1.0
 */
void
mediator_store_unregister (guint id)
{
  g_autoptr (Registration) found = NULL;

  g_mutex_lock (&lock);
  for (GSList *l = registrations; l != NULL && found == NULL; l = l->next)
    {
      if (((Registration *) l->data)->id == id)
        found = l->data;
    }
  registrations = g_slist_remove (registrations, found);
  g_mutex_unlock (&lock);

  g_return_if_fail (found != NULL);
}

static Registration *
find_registration (GType store_type, const char *scheme)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  for (GSList *l = registrations; l != NULL; l = l->next)
    {
      Registration *registration = l->data;

      if (registration->store_type == store_type && g_str_equal (registration->scheme, scheme))
        return g_atomic_rc_box_acquire (registration);
    }

  return NULL;
}

static GObject *
run_factory (const Registration *registration, const char *uri, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GObject) store = registration->factory (uri, registration->user_data, &failure);

  if (failure != NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  else if (!G_TYPE_CHECK_INSTANCE_TYPE (store, registration->store_type))
    g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_CRASHED,
                 _ ("the factory for “%s” gave no %s"), registration->scheme,
                 g_type_name (registration->store_type));
  else
    return g_steal_pointer (&store);

  return NULL;
}

/**
 * mediator_store_open:
 * @store_type: a store interface
 * @uri: an address
 * @error: return location for an error, which quotes no more of @uri than its scheme
 *
 * Makes the store that a strategy would use for @uri.
 *
 * Returns: (transfer full): an object of @store_type, or %NULL
 *
 * Since: 1.0
 */
GObject *
mediator_store_open (GType store_type, const char *uri, GError **error)
{
  g_autoptr (Registration) registration = NULL;
  const char *scheme;

  g_return_val_if_fail (G_TYPE_IS_INTERFACE (store_type), NULL);
  g_return_val_if_fail (uri != NULL, NULL);

  /* Without the slashes, what looks like a scheme could be part of a login. */
  scheme = g_uri_peek_scheme (uri);
  if (scheme == NULL || !g_str_has_prefix (uri + strlen (scheme), "://"))
    {
      g_set_error_literal (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                           _ ("it is not an address of the form scheme://host"));
      return NULL;
    }

  registration = find_registration (store_type, scheme);
  if (registration == NULL)
    {
      g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                   _ ("no loaded plugin provides the scheme “%s”"), scheme);
      return NULL;
    }

  return run_factory (registration, uri, error);
}

void
_mediator_store_choice_check (StoreChoice *self, GType store_type, GVariantBuilder *problems)
{
  g_autofree char *complaint = NULL;
  g_autoptr (GError) error = NULL;
  GObject *store;

  if (self->uri == NULL || g_atomic_pointer_get (&self->opened) != NULL)
    return;

  if (self->object != NULL)
    complaint = g_strdup (_ ("cannot be set together with store-object"));
  else if ((store = mediator_store_open (store_type, self->uri, &error)) == NULL)
    complaint = g_strdup_printf (_ ("cannot be used: %s"), error->message);
  else if (!g_atomic_pointer_compare_and_exchange (&self->opened, NULL, store))
    g_object_unref (store);

  if (complaint != NULL)
    g_variant_builder_add (problems, "{ss}", "store", complaint);
}

gpointer
_mediator_store_choice_get (StoreChoice *self)
{
  return self->object != NULL ? self->object : g_atomic_pointer_get (&self->opened);
}

gboolean
_mediator_store_choice_adopt (StoreChoice *self, StoreChoice *previous)
{
  if (previous->opened != NULL && g_strcmp0 (self->uri, previous->uri) == 0)
    g_set_object (&self->opened, previous->opened);

  return _mediator_store_choice_get (self) == _mediator_store_choice_get (previous);
}

void
_mediator_store_choice_clear (StoreChoice *self)
{
  g_clear_object (&self->opened);
}
