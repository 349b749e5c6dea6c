/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The description of a dispatcher, as lines of text. */

#include "mediator-dispatcher.h"

#define INDENT 2

/* Anything but one plain word is quoted and escaped, so that no name can pass for a line or a field. */
static void
append_value (GString *text, GVariant *value)
{
  const char *word =
      g_variant_is_of_type (value, G_VARIANT_TYPE_STRING) ? g_variant_get_string (value, NULL) : "";
  gboolean is_plain = *word != '\0';
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  for (const char *p = word; is_plain && *p != '\0'; p = g_utf8_next_char (p))
    is_plain = g_unichar_isgraph (g_utf8_get_char (p)) && !g_unichar_isspace (g_utf8_get_char (p))
               && strchr ("='\"[]", *p) == NULL;

  if (is_plain)
    g_string_append (text, word);
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
    g_string_append (
        text, g_ascii_formatd (digits, sizeof digits, "%.10g", g_variant_get_double (value)));
  else
    g_variant_print_string (value, text, FALSE);
}

static void
append_field (GString *text, GVariant *description, const char *key, const char *label)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (description, key, NULL);

  if (value == NULL)
    return;

  g_string_append (text, label);
  append_value (text, value);
}

static void
append_dictionary (GString *text, GVariant *description, const char *key, int indent)
{
  g_autoptr (GVariant) dictionary =
      g_variant_lookup_value (description, key, G_VARIANT_TYPE_VARDICT);
  GVariant *name, *value;
  GVariantIter iter;

  if (dictionary == NULL || g_variant_iter_init (&iter, dictionary) == 0)
    return;

  g_string_append_printf (text, "%*s%s:", indent, "", key);
  while (g_variant_iter_loop (&iter, "{@sv}", &name, &value))
    {
      append_value (g_string_append_c (text, ' '), name);
      append_value (g_string_append_c (text, '='), value);
    }
  g_string_append_c (text, '\n');
}

typedef void (*AppendFunc) (GString *text, GVariant *description, int indent);

static void
append_each (GString *text, GVariant *description, const char *key, int indent, AppendFunc append)
{
  g_autoptr (GVariant) list = g_variant_lookup_value (description, key, G_VARIANT_TYPE ("aa{sv}"));

  for (gsize i = 0; list != NULL && i < g_variant_n_children (list); i++)
    {
      g_autoptr (GVariant) child = g_variant_get_child_value (list, i);

      append (text, child, indent);
    }
}

static void
append_step (GString *text, GVariant *step, int indent)
{
  const char *name = NULL, *type = NULL;

  g_variant_lookup (step, "name", "&s", &name);
  g_variant_lookup (step, "type", "&s", &type);

  g_string_append_printf (text, "%*s", indent, "");
  append_field (text, step, "name", "");
  if (g_strcmp0 (name, type) != 0)
    append_field (text, step, "type", " type=");
  append_field (text, step, "policy", " policy=");
  g_string_append_c (text, '\n');

  append_dictionary (text, step, "settings", indent + INDENT);
  append_dictionary (text, step, "state", indent + INDENT);
}

static void
append_subscriber (GString *text, GVariant *subscriber, int indent)
{
  g_string_append_printf (text, "%*s", indent, "");
  append_field (text, subscriber, "handler", "subscriber ");
  g_string_append_c (text, '\n');
  append_each (text, subscriber, "route", indent + INDENT, append_step);
}

static void
append_kind (GString *text, GVariant *kind, int indent)
{
  g_autoptr (GVariantDict) keys = g_variant_dict_new (kind);

  append_field (text, kind, "sort", "");
  append_field (text, kind, "name", " ");
  append_field (text, kind, "request-type", " request-type=");
  append_field (text, kind, "response-type", " response-type=");
  append_field (text, kind, "at-most-once", " at-most-once=");
  append_field (text, kind, "mode", " mode=");
  append_field (text, kind, "limit", " limit=");
  g_string_append_c (text, '\n');

  append_each (text, kind, "route", INDENT, append_step);
  append_each (text, kind, "subscribers", INDENT, append_subscriber);
  if (g_variant_dict_contains (keys, "subscribers"))
    return;

  g_string_append_printf (text, "%*s%s", INDENT, "",
                          g_variant_dict_contains (keys, "handler") ? "handler" : "no handler");
  append_field (text, kind, "handler", " ");
  g_string_append_c (text, '\n');
}

/**
 * mediator_dispatcher_describe_text:
 * @self: a dispatcher
 *
 * Gives [method@Mediator.Dispatcher.describe] as indented lines, for people.
 *
 * Returns: (transfer full): the text
 *
 * Since: 1.0
 */
char *
mediator_dispatcher_describe_text (MediatorDispatcher *self)
{
  g_autoptr (GVariant) description = NULL;
  GString *text;

  g_return_val_if_fail (MEDIATOR_IS_DISPATCHER (self), NULL);

  description = mediator_dispatcher_describe (self);
  text = g_string_new (mediator_dispatcher_is_closed (self) ? "closed\n" : "");
  append_each (text, description, "kinds", 0, append_kind);

  return g_string_free (text, FALSE);
}
