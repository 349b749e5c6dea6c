/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds a field of a request, through properties and dictionary keys. */

#include "mediator-field-private.h"

#include <mediator.h>

/* Takes over @variant, and looks through the boxes and maybes around it. */
static void
take_variant (GValue *value, GVariant *variant)
{
  while (variant != NULL
         && (g_variant_is_of_type (variant, G_VARIANT_TYPE_VARIANT)
             || g_variant_is_of_type (variant, G_VARIANT_TYPE_MAYBE)))
    {
      g_autoptr (GVariant) outer = variant;

      variant = g_variant_n_children (outer) > 0 ? g_variant_get_child_value (outer, 0) : NULL;
    }

  g_value_unset (value);
  if (variant != NULL)
    g_value_take_variant (g_value_init (value, G_TYPE_VARIANT), variant);
}

/* Leaves @value unset if it holds nothing. */
static void
unwrap (GValue *value)
{
  if (G_VALUE_HOLDS_VARIANT (value))
    take_variant (value, g_value_dup_variant (value));
  else if (G_IS_VALUE (value) && g_value_fits_pointer (value)
           && g_value_peek_pointer (value) == NULL)
    g_value_unset (value);
}

static GVariant *
peek_dictionary (const GValue *value)
{
  return G_VALUE_HOLDS_VARIANT (value)
                 && g_variant_is_of_type (g_value_get_variant (value), G_VARIANT_TYPE ("a{s*}"))
             ? g_value_get_variant (value)
             : NULL;
}

static gboolean
enter_property (GValue *value, const char *name, GError **error)
{
  g_autoptr (GObject) object = g_value_dup_object (value);
  GParamSpec *pspec = g_object_class_find_property (G_OBJECT_GET_CLASS (object), name);

  if (pspec == NULL || !(pspec->flags & G_PARAM_READABLE))
    {
      g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                   "Cannot validate “%s”: %s has no such property", name,
                   G_OBJECT_TYPE_NAME (object));
      return FALSE;
    }

  g_value_unset (value);
  g_object_get_property (object, name, value);
  unwrap (value);

  return TRUE;
}

/* Replaces @value with the part of it that @path names. What has no parts has none of that name. */
static gboolean
follow (GValue *value, const char *path, GError **error)
{
  while (*path != '\0' && G_IS_VALUE (value))
    {
      GVariant *dictionary = peek_dictionary (value);
      GVariant *whole = dictionary != NULL ? g_variant_lookup_value (dictionary, path, NULL) : NULL;
      gsize length = whole != NULL ? strlen (path) : strcspn (path, ".");
      g_autofree char *name = g_strndup (path, length);

      if (dictionary != NULL)
        take_variant (value,
                      whole != NULL ? whole : g_variant_lookup_value (dictionary, name, NULL));
      else if (!G_VALUE_HOLDS_OBJECT (value))
        g_value_unset (value);
      else if (!enter_property (value, name, error))
        return FALSE;

      path += length + (path[length] == '.');
    }

  return TRUE;
}

static void
classify_text (Field *self, const char *text)
{
  if (!g_utf8_validate (text, -1, NULL))
    return;

  self->sort = FIELD_TEXT;
  self->text = text;
  self->length = g_utf8_strlen (text, -1);
}

static void
classify_list (Field *self, gsize length)
{
  self->sort = FIELD_LIST;
  self->length = length;
}

static void
classify_value (Field *self, const GValue *value)
{
  GValue number = G_VALUE_INIT;

  if (G_VALUE_HOLDS_STRING (value))
    classify_text (self, g_value_get_string (value));
  else if (G_VALUE_HOLDS (value, G_TYPE_STRV))
    classify_list (self, g_strv_length (g_value_get_boxed (value)));
  else if (G_VALUE_HOLDS (value, G_TYPE_BYTES))
    classify_list (self, g_bytes_get_size (g_value_get_boxed (value)));
  else if (G_VALUE_HOLDS_OBJECT (value) && G_IS_LIST_MODEL (g_value_get_object (value)))
    classify_list (self, g_list_model_get_n_items (g_value_get_object (value)));
  else if (!G_VALUE_HOLDS_BOOLEAN (value)
           && g_value_transform (value, g_value_init (&number, G_TYPE_DOUBLE)))
    {
      self->sort = FIELD_NUMBER;
      self->number = g_value_get_double (&number);

      if (G_VALUE_HOLDS_INT64 (value))
        self->number = g_value_get_int64 (value);
      else if (G_VALUE_HOLDS_UINT64 (value))
        self->number = g_value_get_uint64 (value);
    }
}

static void
classify (Field *self)
{
  GVariant *variant =
      G_VALUE_HOLDS_VARIANT (&self->holder) ? g_value_get_variant (&self->holder) : NULL;
  GValue basic = G_VALUE_INIT;

  self->sort = FIELD_OTHER;

  if (variant != NULL && g_variant_is_of_type (variant, G_VARIANT_TYPE_ARRAY))
    {
      classify_list (self, g_variant_n_children (variant));
      return;
    }

  if (variant != NULL && !g_variant_is_container (variant))
    {
      g_dbus_gvariant_to_gvalue (variant, &basic);
      g_value_unset (&self->holder);
      self->holder = basic;
    }

  classify_value (self, &self->holder);
}

/* @self is zeroed. @path is names joined by dots, or empty for the request itself. */
gboolean
_mediator_field_read (Field *self, const GValue *request, const char *path, GError **error)
{
  if (request == NULL)
    return TRUE;

  g_value_copy (request, g_value_init (&self->holder, G_VALUE_TYPE (request)));
  unwrap (&self->holder);

  if (!follow (&self->holder, path, error))
    return FALSE;

  if (G_IS_VALUE (&self->holder))
    classify (self);

  return TRUE;
}

void
_mediator_field_clear (Field *self)
{
  g_value_unset (&self->holder);
}
