/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-kind-private.h"

#include "mediator-error.h"

#include <glib/gi18n-lib.h>

/**
 * MediatorKind:
 *
 * Describes a kind of request: its name and, optionally, the types of its
 * request and response.
 *
 * A kind needs no declaration to be handled. Declare one to have its types
 * checked, or to make it at-most-once. The kind of a GObject request is named
 * after its class.
 *
 * Since: 1.0
 */

#define MAX_NAME_LENGTH 255 /* also in a translated message */

/* The id of each property is the offset of its field. */
#define PROP(field) G_STRUCT_OFFSET (MediatorKind, field)

G_DEFINE_FINAL_TYPE (MediatorKind, mediator_kind, G_TYPE_OBJECT)

static void
mediator_kind_finalize (GObject *object)
{
  MediatorKind *self = MEDIATOR_KIND (object);

  g_free (self->name);
  g_free (self->signatures[SIDE_REQUEST]);
  g_free (self->signatures[SIDE_RESPONSE]);

  G_OBJECT_CLASS (mediator_kind_parent_class)->finalize (object);
}

static void
mediator_kind_constructed (GObject *object)
{
  MediatorKind *self = MEDIATOR_KIND (object);

  for (guint side = 0; side < G_N_ELEMENTS (self->types); side++)
    {
      if (self->signatures[side] != NULL)
        self->types[side] = G_TYPE_VARIANT;
      else if (self->types[side] == G_TYPE_INVALID)
        self->types[side] = G_TYPE_NONE;
    }

  if (self->name == NULL && self->types[SIDE_REQUEST] != G_TYPE_NONE)
    self->name = g_strdup (g_type_name (self->types[SIDE_REQUEST]));

  G_OBJECT_CLASS (mediator_kind_parent_class)->constructed (object);
}

static void
mediator_kind_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (pspec->value_type == G_TYPE_STRING)
    G_STRUCT_MEMBER (char *, object, id) = g_value_dup_string (value);
  else if (pspec->value_type == G_TYPE_BOOLEAN)
    G_STRUCT_MEMBER (gboolean, object, id) = g_value_get_boolean (value);
  else
    G_STRUCT_MEMBER (GType, object, id) = g_value_get_gtype (value);
}

static void
mediator_kind_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (pspec->value_type == G_TYPE_STRING)
    g_value_set_string (value, G_STRUCT_MEMBER (char *, object, id));
  else if (pspec->value_type == G_TYPE_BOOLEAN)
    g_value_set_boolean (value, G_STRUCT_MEMBER (gboolean, object, id));
  else
    g_value_set_gtype (value, G_STRUCT_MEMBER (GType, object, id));
}

static void
mediator_kind_class_init (MediatorKindClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS;

  object_class->constructed = mediator_kind_constructed;
  object_class->finalize = mediator_kind_finalize;
  object_class->set_property = mediator_kind_set_property;
  object_class->get_property = mediator_kind_get_property;

  /**
   * MediatorKind:name:
   *
   * The name: up to 255 bytes, with no spaces, control characters, `*` or `?`.
   * It defaults to the name of the request type.
   *
   * Since: 1.0
   */
  g_object_class_install_property (object_class, PROP (name),
                                   g_param_spec_string ("name", NULL, NULL, NULL, flags));

  /**
   * MediatorKind:request-type:
   *
   * The type of the request, or %G_TYPE_NONE to accept any.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP (types[SIDE_REQUEST]),
      g_param_spec_gtype ("request-type", NULL, NULL, G_TYPE_NONE, flags));

  /**
   * MediatorKind:response-type:
   *
   * The type of the response, or %G_TYPE_NONE to accept any.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP (types[SIDE_RESPONSE]),
      g_param_spec_gtype ("response-type", NULL, NULL, G_TYPE_NONE, flags));

  /**
   * MediatorKind:request-signature:
   *
   * The GVariant type string of the request, which makes it a variant.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP (signatures[SIDE_REQUEST]),
      g_param_spec_string ("request-signature", NULL, NULL, NULL, flags));

  /**
   * MediatorKind:response-signature:
   *
   * The GVariant type string of the response, which makes it a variant.
   *
   * Since: 1.0
   */
  g_object_class_install_property (
      object_class, PROP (signatures[SIDE_RESPONSE]),
      g_param_spec_string ("response-signature", NULL, NULL, NULL, flags));

  /**
   * MediatorKind:at-most-once:
   *
   * Whether the work must not be done twice. Such a request is never hedged,
   * and is retried only if its handler did not run or marked the failure safe.
   *
   * Since: 1.0
   */
  g_object_class_install_property (object_class, PROP (at_most_once),
                                   g_param_spec_boolean ("at-most-once", NULL, NULL, FALSE, flags));

  /**
   * MediatorKind:notification:
   *
   * Whether the kind is published rather than sent, so that
   * [method@Mediator.Dispatcher.check] does not ask for a handler.
   *
   * Since: 1.0
   */
  g_object_class_install_property (object_class, PROP (notification),
                                   g_param_spec_boolean ("notification", NULL, NULL, FALSE, flags));
}

static void
mediator_kind_init (MediatorKind *self)
{
}

/**
 * mediator_kind_new:
 * @name: the name
 *
 * Describes a kind that takes and gives anything.
 *
 * Returns: (transfer full): a new kind
 *
 * Since: 1.0
 */
MediatorKind *
mediator_kind_new (const char *name)
{
  return g_object_new (MEDIATOR_TYPE_KIND, "name", name, NULL);
}

/**
 * mediator_kind_new_typed:
 * @name: (nullable): the name, or %NULL for that of @request_type
 * @request_type: the type of the request, or %G_TYPE_NONE for any
 * @response_type: the type of the response, or %G_TYPE_NONE for any
 *
 * Describes a kind by its GTypes.
 *
 * Returns: (transfer full): a new kind
 *
 * Since: 1.0
 */
MediatorKind *
mediator_kind_new_typed (const char *name, GType request_type, GType response_type)
{
  return g_object_new (MEDIATOR_TYPE_KIND, "name", name, "request-type", request_type,
                       "response-type", response_type, NULL);
}

/**
 * mediator_kind_new_variant:
 * @name: the name
 * @request_signature: (nullable): the GVariant type string of the request
 * @response_signature: (nullable): the GVariant type string of the response
 *
 * Describes a kind by its GVariant types.
 *
 * Returns: (transfer full): a new kind
 *
 * Since: 1.0
 */
MediatorKind *
mediator_kind_new_variant (const char *name,
                           const char *request_signature,
                           const char *response_signature)
{
  return g_object_new (MEDIATOR_TYPE_KIND, "name", name, "request-signature", request_signature,
                       "response-signature", response_signature, NULL);
}

/**
 * mediator_kind_get_name:
 * @self: a kind
 *
 * Gets the name.
 *
 * Returns: the name
 *
 * Since: 1.0
 */
const char *
mediator_kind_get_name (MediatorKind *self)
{
  g_return_val_if_fail (MEDIATOR_IS_KIND (self), NULL);

  return self->name;
}

/**
 * mediator_kind_get_request_type:
 * @self: a kind
 *
 * Gets the type of the request.
 *
 * Returns: the type, or %G_TYPE_NONE for any
 *
 * Since: 1.0
 */
GType
mediator_kind_get_request_type (MediatorKind *self)
{
  g_return_val_if_fail (MEDIATOR_IS_KIND (self), G_TYPE_NONE);

  return self->types[SIDE_REQUEST];
}

/**
 * mediator_kind_get_response_type:
 * @self: a kind
 *
 * Gets the type of the response.
 *
 * Returns: the type, or %G_TYPE_NONE for any
 *
 * Since: 1.0
 */
GType
mediator_kind_get_response_type (MediatorKind *self)
{
  g_return_val_if_fail (MEDIATOR_IS_KIND (self), G_TYPE_NONE);

  return self->types[SIDE_RESPONSE];
}

/**
 * mediator_kind_get_at_most_once:
 * @self: a kind
 *
 * Tells whether the work must not be done twice.
 *
 * Returns: %TRUE for an at-most-once kind
 *
 * Since: 1.0
 */
gboolean
mediator_kind_get_at_most_once (MediatorKind *self)
{
  g_return_val_if_fail (MEDIATOR_IS_KIND (self), FALSE);

  return self->at_most_once;
}

static const char *
find_name_problem (const char *name, gboolean allow_glob)
{
  if (*name == '\0')
    return _ ("it is empty");
  if (strlen (name) > MAX_NAME_LENGTH)
    return _ ("it is longer than 255 bytes");
  if (!g_utf8_validate (name, -1, NULL))
    return _ ("it is not UTF-8");
  if (!allow_glob && strpbrk (name, "*?") != NULL)
    return _ ("only behaviors attach to patterns with * or ?");

  for (const char *p = name; *p != '\0'; p = g_utf8_next_char (p))
    {
      if (g_unichar_iscntrl (g_utf8_get_char (p)) || g_unichar_isspace (g_utf8_get_char (p)))
        return _ ("it has a space or a control character");
    }

  return NULL;
}

gboolean
_mediator_kind_check_name (const char *name, gboolean allow_glob, GError **error)
{
  const char *problem = find_name_problem (name != NULL ? name : "", allow_glob);
  g_autofree char *start = NULL;
  g_autofree char *escaped = NULL;

  if (problem == NULL)
    return TRUE;

  start = g_strndup (name != NULL ? name : "", MAX_NAME_LENGTH);
  escaped = g_strescape (start, NULL);
  g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING, _ ("“%s” cannot name a kind: %s"),
               escaped, problem);

  return FALSE;
}

gboolean
_mediator_kind_validate (MediatorKind *self, GError **error)
{
  if (!_mediator_kind_check_name (self->name, FALSE, error))
    return FALSE;

  for (guint side = 0; side < G_N_ELEMENTS (self->signatures); side++)
    {
      const char *signature = self->signatures[side];

      if (signature != NULL && !g_variant_type_string_is_valid (signature))
        {
          g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_BAD_SETTING,
                       _ ("Kind “%s”: “%s” is not a GVariant type"), self->name, signature);
          return FALSE;
        }
    }

  return TRUE;
}

/* The GVariant type or else the name of the GType, or %NULL if any will do. */
const char *
_mediator_kind_describe_type (MediatorKind *self, KindSide side)
{
  if (self->signatures[side] != NULL)
    return self->signatures[side];

  return self->types[side] != G_TYPE_NONE ? g_type_name (self->types[side]) : NULL;
}

gboolean
_mediator_kind_is_typed (MediatorKind *self)
{
  return self->types[SIDE_REQUEST] != G_TYPE_NONE || self->types[SIDE_RESPONSE] != G_TYPE_NONE;
}

static void
set_mismatch (MediatorKind *self, KindSide side, GType actual, GVariant *variant, GError **error)
{
  g_autofree char *wanted = NULL;
  g_autofree char *found = NULL;

  wanted = g_strjoin (" ", g_type_name (self->types[side]), self->signatures[side], NULL);
  if (actual == G_TYPE_INVALID)
    {
      g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                   side == SIDE_REQUEST ? _ ("The request of “%s” must be %s, but is missing")
                                        : _ ("The response of “%s” must be %s, but is missing"),
                   self->name, wanted);
      return;
    }

  found = g_strjoin (" ", g_type_name (actual),
                     variant != NULL ? g_variant_get_type_string (variant) : NULL, NULL);
  g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
               side == SIDE_REQUEST ? _ ("The request of “%s” must be %s, but is %s")
                                    : _ ("The response of “%s” must be %s, but is %s"),
               self->name, wanted, found);
}

/* A %NULL @value is a missing one. */
gboolean
_mediator_kind_check_value (MediatorKind *self, KindSide side, const GValue *value, GError **error)
{
  const char *signature = self->signatures[side];
  GType expected = self->types[side];
  GType actual = value != NULL ? value->g_type : G_TYPE_INVALID;
  GVariant *variant = NULL;

  if (expected == G_TYPE_NONE || (actual == expected && signature == NULL))
    return TRUE;

  if (actual == G_TYPE_VARIANT)
    variant = g_value_get_variant (value);
  else if (g_type_is_a (actual, G_TYPE_OBJECT) && g_value_get_object (value) != NULL)
    actual = G_OBJECT_TYPE (g_value_get_object (value));

  if (signature != NULL
          ? variant != NULL && g_variant_is_of_type (variant, (const GVariantType *) signature)
          : g_type_is_a (actual, expected))
    return TRUE;

  set_mismatch (self, side, actual, variant, error);

  return FALSE;
}
