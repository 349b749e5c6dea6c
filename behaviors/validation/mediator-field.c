/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the fields of a request, through properties and dictionary keys. */

#include "mediator-field-private.h"

#include <glib/gi18n-lib.h>
#include <mediator.h>

/* A key or property. The path `a.b` has three: `a`, the `b` inside that, and the key
 * `a.b`, which a dictionary may use instead. Reading fills a Field for each node. */
typedef struct _Node Node;

struct _Node
{
  guint index;
  gboolean ends_a_path;
  const Node *nested;   /* for a name with dots: the same path, with its first name split off */
  Node *first;          /* and the node of that first name */
  GHashTable *children; /* by name; %NULL if there is none */
  guint64 initials;     /* a bit for the first byte of each child's name */
  char name[];
};

static guint64
initial_bit (const char *name)
{
  return G_GUINT64_CONSTANT (1) << (*name & 63);
}

static void
node_free (gpointer data)
{
  Node *node = data;

  g_clear_pointer (&node->children, g_hash_table_unref);
  g_free (node);
}

GPtrArray *
_mediator_field_tree_new (void)
{
  GPtrArray *tree = g_ptr_array_new_with_free_func (node_free);

  g_ptr_array_add (tree, g_new0 (Node, 1));

  return tree;
}

static Node *
ensure_child (GPtrArray *tree, Node *parent, const char *name)
{
  const char *dot = strchr (name, '.');
  Node *node;

  if (parent->children == NULL)
    parent->children = g_hash_table_new (g_str_hash, g_str_equal);
  if ((node = g_hash_table_lookup (parent->children, name)) != NULL)
    return node;

  node = g_malloc0 (sizeof (Node) + strlen (name) + 1);
  g_stpcpy (node->name, name);
  if (dot != NULL)
    {
      g_autofree char *first_name = g_strndup (name, dot - name);

      node->first = ensure_child (tree, parent, first_name);
      node->nested = dot[1] != '\0' ? ensure_child (tree, node->first, dot + 1) : node->first;
    }

  node->index = tree->len;
  g_ptr_array_add (tree, node);
  g_hash_table_insert (parent->children, node->name, node);
  parent->initials |= initial_bit (name);

  return node;
}

/* A path is names joined by dots, or empty for the request itself. Returns the
 * place of its field in what _mediator_fields_read() gives. */
guint
_mediator_field_tree_add (GPtrArray *tree, const char *path, gboolean *is_new)
{
  Node *root = tree->pdata[0];
  Node *node = *path != '\0' ? ensure_child (tree, root, path) : root;

  *is_new = !node->ends_a_path;
  node->ends_a_path = TRUE;

  return node->index;
}

static void
set_number (Field *self, FieldSort sort, long double number)
{
  self->sort = sort;
  self->number = number;
}

static void read_variant (Field *fields, const Node *node, GVariant *variant);

/* One pass serves all children of @node, since GVariant can find a key only by trying each. */
static void
read_keys (Field *fields, const Node *node, GVariant *dictionary, gsize n_entries)
{
  for (gsize i = 0; i < n_entries; i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (dictionary, i);
      g_autoptr (GVariant) key = g_variant_get_child_value (entry, 0);
      const char *bytes = g_variant_get_data (key);
      const Node *child = NULL;

      /* Most keys are ruled out by their first byte, without being checked as strings. */
      if (bytes != NULL && (node->initials & initial_bit (bytes)))
        child = g_hash_table_lookup (node->children, g_variant_get_string (key, NULL));

      if (child != NULL && fields[child->index].is_found)
        fields[child->index].sort = FIELD_REPEATED;
      else if (child != NULL)
        {
          fields[child->index].is_found = TRUE;
          read_variant (fields, child, g_variant_get_child_value (entry, 1));
        }
    }
}

static long double
get_number (GVariant *variant, char type)
{
  switch (type)
    {
    case G_VARIANT_CLASS_BYTE:
      return g_variant_get_byte (variant);
    case G_VARIANT_CLASS_INT16:
      return g_variant_get_int16 (variant);
    case G_VARIANT_CLASS_UINT16:
      return g_variant_get_uint16 (variant);
    case G_VARIANT_CLASS_INT32:
      return g_variant_get_int32 (variant);
    case G_VARIANT_CLASS_UINT32:
      return g_variant_get_uint32 (variant);
    case G_VARIANT_CLASS_INT64:
      return g_variant_get_int64 (variant);
    case G_VARIANT_CLASS_UINT64:
      return g_variant_get_uint64 (variant);
    default:
      return g_variant_get_double (variant);
    }
}

/* Takes over @variant, and looks through the boxes and maybes around it. */
static void
read_variant (Field *fields, const Node *node, GVariant *variant)
{
  g_autoptr (GVariant) owned = variant;
  const char *type = g_variant_get_type_string (variant);
  Field *self = &fields[node->index];

  if (*type == 'v' || *type == 'm')
    {
      if (*type == 'v' || g_variant_n_children (variant) > 0)
        read_variant (fields, node, g_variant_get_child_value (variant, 0));
    }
  else if (*type == 'a')
    {
      gsize length = g_variant_n_children (variant);

      set_number (self, FIELD_LIST, length);
      if (node->children != NULL && type[1] == '{' && type[2] == 's')
        read_keys (fields, node, variant, length);
    }
  else if (strchr ("sog", *type) != NULL)
    {
      self->owner = g_steal_pointer (&owned);
      self->text = g_variant_get_string (variant, NULL);
      set_number (self, FIELD_TEXT, g_utf8_strlen (self->text, -1));
    }
  else if (strchr ("ynqiuxtd", *type) != NULL)
    set_number (self, FIELD_NUMBER, get_number (variant, *type));
  else
    self->sort = FIELD_OTHER;
}

static gboolean read_value (Field *fields, const Node *node, const GValue *value, GError **error);

static gboolean
read_properties (Field *fields, const Node *node, GObject *object, GError **error)
{
  GHashTableIter iter;
  const Node *child;

  g_hash_table_iter_init (&iter, node->children);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &child))
    {
      g_auto (GValue) value = G_VALUE_INIT;
      const GParamSpec *pspec;

      if (child->nested != NULL)
        continue;

      pspec = g_object_class_find_property (G_OBJECT_GET_CLASS (object), child->name);
      if (pspec == NULL || !(pspec->flags & G_PARAM_READABLE))
        {
          g_set_error (error, MEDIATOR_ERROR, MEDIATOR_ERROR_MISMATCHED,
                       _ ("Cannot validate “%s”: %s has no such property"), child->name,
                       G_OBJECT_TYPE_NAME (object));
          return FALSE;
        }

      g_object_get_property (object, child->name, &value);
      if (!read_value (fields, child, &value, error))
        return FALSE;
    }

  return TRUE;
}

static gboolean
read_value (Field *fields, const Node *node, const GValue *value, GError **error)
{
  gpointer pointer = g_value_fits_pointer (value) ? g_value_peek_pointer (value) : (gpointer) value;
  Field *self = &fields[node->index];
  gboolean is_object = !G_VALUE_HOLDS_VARIANT (value) && G_VALUE_HOLDS_OBJECT (value);
  GValue number = G_VALUE_INIT;

  if (pointer == NULL)
    return TRUE;

  if (G_VALUE_HOLDS_VARIANT (value))
    read_variant (fields, node, g_variant_ref (pointer));
  else if (G_VALUE_HOLDS_STRING (value) && g_utf8_validate (pointer, -1, NULL))
    read_variant (fields, node, g_variant_ref_sink (g_variant_new_string (pointer)));
  else if (G_VALUE_HOLDS (value, G_TYPE_STRV))
    set_number (self, FIELD_LIST, g_strv_length (pointer));
  else if (G_VALUE_HOLDS (value, G_TYPE_BYTES))
    set_number (self, FIELD_LIST, g_bytes_get_size (pointer));
  else if (is_object && G_IS_LIST_MODEL (pointer))
    set_number (self, FIELD_LIST, g_list_model_get_n_items (pointer));
  else if (G_VALUE_HOLDS_INT64 (value))
    set_number (self, FIELD_NUMBER, g_value_get_int64 (value));
  else if (G_VALUE_HOLDS_UINT64 (value))
    set_number (self, FIELD_NUMBER, g_value_get_uint64 (value));
  else if (!G_VALUE_HOLDS_BOOLEAN (value)
           && g_value_transform (value, g_value_init (&number, G_TYPE_DOUBLE)))
    set_number (self, FIELD_NUMBER, g_value_get_double (&number));
  else
    self->sort = FIELD_OTHER;

  return node->children == NULL || !is_object || read_properties (fields, node, pointer, error);
}

/* A name with dots means the key of that whole name if there is one, else the nested value. */
static void
choose_spelling (Field *fields, const Node *node, gboolean is_list)
{
  Field *self = &fields[node->index];
  const Field *first = &fields[node->first->index];
  const Field *nested = &fields[node->nested->index];

  if (first->sort == FIELD_REPEATED || (self->is_found && first->is_found && !is_list))
    self->sort = FIELD_REPEATED;
  else if (!self->is_found)
    *self = (Field){ nested->number, nested->sort, .text = nested->text };
}

/* Gives a field for each node of @tree, or %NULL on error. A reader's list may
 * have both `a` and `a.b`, which in a request would be ambiguous. */
Field *
_mediator_fields_read (const GPtrArray *tree,
                       const GValue *request,
                       gboolean is_list,
                       GError **error)
{
  Field *fields = g_new0 (Field, tree->len);

  if (request != NULL && !read_value (fields, tree->pdata[0], request, error))
    {
      _mediator_fields_free (fields, tree);
      return NULL;
    }

  /* A node comes after its nested spelling, which is thus settled by then. */
  for (guint i = 0; i < tree->len; i++)
    {
      if (((Node *) tree->pdata[i])->nested != NULL)
        choose_spelling (fields, tree->pdata[i], is_list);
    }

  return fields;
}

void
_mediator_fields_free (Field *fields, const GPtrArray *tree)
{
  for (guint i = 0; i < tree->len; i++)
    g_clear_pointer (&fields[i].owner, g_variant_unref);

  g_free (fields);
}
