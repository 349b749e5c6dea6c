/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-foreign.h"

#include "mediator-outcome-private.h"

/**
 * MediatorForeign:
 *
 * Stands for a value or exception of another language while it passes through C.
 *
 * A binding ties the original to this object, and gets it back on the other
 * side. C sees only the names of its classes and what the binding says of a
 * failure, which is enough to match an exception against a policy.
 *
 * Since: 1.0
 */

typedef struct
{
  char *language;
  GStrv class_names;
  MediatorFailureClass failure_class;
  guint http_status;
} MediatorForeignPrivate;

enum
{
  PROP_LANGUAGE = 1,
  PROP_CLASS_NAMES
};

G_DEFINE_TYPE_WITH_PRIVATE (MediatorForeign, mediator_foreign, G_TYPE_OBJECT)

static void
mediator_foreign_finalize (GObject *object)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (MEDIATOR_FOREIGN (object));

  g_free (priv->language);
  g_strfreev (priv->class_names);

  G_OBJECT_CLASS (mediator_foreign_parent_class)->finalize (object);
}

static void
mediator_foreign_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (MEDIATOR_FOREIGN (object));

  if (id == PROP_LANGUAGE)
    priv->language = g_value_dup_string (value);
  else
    priv->class_names = g_value_dup_boxed (value);
}

static void
mediator_foreign_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (MEDIATOR_FOREIGN (object));

  if (id == PROP_LANGUAGE)
    g_value_set_string (value, priv->language);
  else
    g_value_set_boxed (value, priv->class_names);
}

static void
mediator_foreign_class_init (MediatorForeignClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS;

  object_class->finalize = mediator_foreign_finalize;
  object_class->set_property = mediator_foreign_set_property;
  object_class->get_property = mediator_foreign_get_property;

  /**
   * MediatorForeign:language:
   *
   * The language that the original lives in, such as `python` or `js`.
   *
   * Since: 1.0
   */
  g_object_class_install_property (object_class, PROP_LANGUAGE,
                                   g_param_spec_string ("language", NULL, NULL, NULL, flags));

  /**
   * MediatorForeign:class-names:
   *
   * The names of the original's class and of each class that it inherits from.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP_CLASS_NAMES,
      g_param_spec_boxed ("class-names", NULL, NULL, G_TYPE_STRV, flags));
}

static void
mediator_foreign_init (MediatorForeign *self)
{
}

/**
 * mediator_foreign_new:
 * @language: the language that the original lives in
 * @class_names: (array zero-terminated=1) (nullable): its classes, most derived first
 *
 * Creates a stand-in.
 *
 * Returns: (transfer full): a new stand-in
 *
 * Since: 1.0
 */
MediatorForeign *
mediator_foreign_new (const char *language, const char *const *class_names)
{
  return g_object_new (MEDIATOR_TYPE_FOREIGN, "language", language, "class-names", class_names,
                       NULL);
}

/**
 * mediator_foreign_get_language:
 * @self: a stand-in
 *
 * Gets the language that the original lives in.
 *
 * Returns: (nullable): the language
 *
 * Since: 1.0
 */
const char *
mediator_foreign_get_language (MediatorForeign *self)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (self);

  g_return_val_if_fail (MEDIATOR_IS_FOREIGN (self), NULL);

  return priv->language;
}

/**
 * mediator_foreign_get_class_names:
 * @self: a stand-in
 *
 * Gets the names of the original's classes.
 *
 * Returns: (array zero-terminated=1) (transfer none) (nullable): the names, most derived first
 *
 * Since: 1.0
 */
const char *const *
mediator_foreign_get_class_names (MediatorForeign *self)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (self);

  g_return_val_if_fail (MEDIATOR_IS_FOREIGN (self), NULL);

  return (const char *const *) priv->class_names;
}

/**
 * mediator_foreign_is_a:
 * @self: a stand-in
 * @class_name: the name of a class
 *
 * Tells whether the original is an instance of a class.
 *
 * Returns: %TRUE if @class_name is among its classes
 *
 * Since: 1.0
 */
gboolean
mediator_foreign_is_a (MediatorForeign *self, const char *class_name)
{
  const char *const *names = mediator_foreign_get_class_names (self);

  return names != NULL && g_strv_contains (names, class_name);
}

/**
 * mediator_foreign_set_failure:
 * @self: a stand-in that no outcome holds yet
 * @failure_class: the class of the exception, by the binding's own table
 * @http_status: the HTTP status that the original carries, or 0
 *
 * Says what sort of failure the original is. A status from 400 to 599 decides
 * before @failure_class does.
 *
 * Since: 1.1
 */
void
mediator_foreign_set_failure (MediatorForeign *self,
                              MediatorFailureClass failure_class,
                              guint http_status)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (self);

  g_return_if_fail (MEDIATOR_IS_FOREIGN (self));

  priv->failure_class = failure_class;
  priv->http_status = http_status;
}

/**
 * mediator_foreign_get_failure_class:
 * @self: a stand-in
 *
 * Gets the class of failure that [method@Mediator.Foreign.set_failure] gave.
 *
 * Returns: the class
 *
 * Since: 1.1
 */
MediatorFailureClass
mediator_foreign_get_failure_class (MediatorForeign *self)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (self);

  g_return_val_if_fail (MEDIATOR_IS_FOREIGN (self), MEDIATOR_FAILURE_CLASS_UNKNOWN);

  return priv->failure_class;
}

guint
_mediator_foreign_get_http_status (MediatorForeign *self)
{
  MediatorForeignPrivate *priv = mediator_foreign_get_instance_private (self);

  return priv->http_status;
}
