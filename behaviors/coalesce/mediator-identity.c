/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes values as bytes that are equal only if the values are. Each is its type
 * and then its content, with a length before whatever varies in size. */

#include "mediator-identity-private.h"

#include <string.h>

#define SHA256_SIZE 32

typedef struct
{
  guint8 *bytes;
  gsize size;
  GChecksum *digest; /* once the bytes no longer fit */
} Writer;

typedef struct
{
  const char *name;
  const GValue *value;
} Item;

G_NO_INLINE static void
write_to_digest (Writer *self, gconstpointer data, gsize size)
{
  if (self->digest == NULL)
    {
      self->digest = g_checksum_new (G_CHECKSUM_SHA256);
      g_checksum_update (self->digest, self->bytes, (gssize) self->size);
    }

  g_checksum_update (self->digest, data, (gssize) size);
}

static inline void
write_raw (Writer *self, gconstpointer data, gsize size)
{
  if (G_UNLIKELY (self->digest != NULL || size > IDENTITY_MAX_PART - self->size))
    write_to_digest (self, data, size);
  else
    {
      memcpy (self->bytes + self->size, data, size);
      self->size += size;
    }
}

static inline void
write_word (Writer *self, guint64 word)
{
  write_raw (self, &word, sizeof word);
}

static inline void
write_data (Writer *self, gconstpointer data, gsize size)
{
  write_word (self, size);
  if (size > 0)
    write_raw (self, data, size);
}

/* With its terminator, so that %NULL differs from "". */
static inline void
write_string (Writer *self, const char *string)
{
  write_data (self, string, string != NULL ? strlen (string) + 1 : 0);
}

static void
write_bytes (Writer *self, GBytes *bytes)
{
  write_data (self, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

/* Returns the size of the part. A digest starts with a word that is no type and no handler's number. */
static inline gsize
finish_part (Writer *self)
{
  gsize size = SHA256_SIZE;

  if (G_LIKELY (self->digest == NULL))
    return self->size;

  memset (self->bytes, 0xff, sizeof (guint64));
  g_checksum_get_digest (self->digest, self->bytes + sizeof (guint64), &size);
  g_checksum_free (self->digest);

  return sizeof (guint64) + size;
}

static gboolean
write_object (Writer *self, GObject *object)
{
  g_autoptr (GBytes) bytes = NULL;
  g_autofree char *uri = NULL;

  if (MEDIATOR_IS_IDENTIFIABLE (object))
    bytes = mediator_identifiable_dup_identity (MEDIATOR_IDENTIFIABLE (object));
  else if (G_IS_FILE (object))
    uri = g_file_get_uri (G_FILE (object));

  if (bytes != NULL)
    write_bytes (self, bytes);
  else
    write_string (self, uri);

  return bytes != NULL || uri != NULL;
}

static gboolean
write_boxed (Writer *self, GType type, gpointer boxed)
{
  if (type == G_TYPE_BYTES)
    write_bytes (self, boxed);
  else if (type == G_TYPE_BYTE_ARRAY)
    write_data (self, ((GByteArray *) boxed)->data, ((GByteArray *) boxed)->len);
  else if (type == G_TYPE_GSTRING)
    write_data (self, ((GString *) boxed)->str, ((GString *) boxed)->len);
  else if (type == G_TYPE_STRV)
    {
      write_word (self, g_strv_length (boxed));
      for (char **string = boxed; *string != NULL; string++)
        write_string (self, *string);
    }
  else if (type == G_TYPE_URI)
    {
      g_autofree char *uri = g_uri_to_string (boxed);

      write_string (self, uri);
    }
  else
    return FALSE;

  return TRUE;
}

static gboolean
write_reference (Writer *self, const GValue *value)
{
  gpointer pointer = g_value_peek_pointer (value);
  gboolean is_object = pointer != NULL && G_VALUE_HOLDS_OBJECT (value);

  /* An object counts by its own type, whichever of its ancestors the value is declared as. */
  write_word (self, is_object ? G_OBJECT_TYPE (pointer) : value->g_type);
  write_word (self, pointer != NULL);

  if (is_object)
    return write_object (self, pointer);
  if (pointer == NULL)
    return TRUE;
  if (!G_VALUE_HOLDS_VARIANT (value))
    return write_boxed (self, value->g_type, pointer);

  write_string (self, g_variant_get_type_string (pointer));
  write_data (self, g_variant_get_data (pointer), g_variant_get_size (pointer));

  return TRUE;
}

/* Returns %FALSE for a value that cannot be compared. */
static inline gboolean
write_value (Writer *self, const GValue *value)
{
  GType type = value != NULL ? value->g_type : G_TYPE_INVALID;

  if (type == G_TYPE_STRING)
    {
      write_word (self, type);
      write_string (self, value->data[0].v_pointer);
    }
  else if (type <= G_TYPE_DOUBLE || G_TYPE_IS_ENUM (type) || G_TYPE_IS_FLAGS (type))
    {
      write_word (self, type);
      write_word (self, type != G_TYPE_INVALID ? value->data[0].v_uint64 : 0);
    }
  else
    return g_value_fits_pointer (value) && write_reference (self, value);

  return TRUE;
}

/* An item whose name starts with a dot is the bookkeeping of a binding, and differs for each send. */
static void
collect_item (const char *name, const GValue *value, gpointer data)
{
  GArray **items = data;
  Item item = { name, value };

  if (name[0] == '.' || value->g_type == G_TYPE_INVALID)
    return;

  if (*items == NULL)
    *items = g_array_new (FALSE, FALSE, sizeof item);
  g_array_append_val (*items, item);
}

static int
compare_items (gconstpointer a, gconstpointer b)
{
  return strcmp (((const Item *) a)->name, ((const Item *) b)->name);
}

static gboolean
write_items (Writer *self, MediatorFrame *frame)
{
  g_autoptr (GArray) items = NULL;

  mediator_frame_foreach_item (frame, collect_item, &items);
  if (G_LIKELY (items == NULL))
    return TRUE;

  g_array_sort (items, compare_items);
  for (guint i = 0; i < items->len; i++)
    {
      write_string (self, g_array_index (items, Item, i).name);
      if (!write_value (self, g_array_index (items, Item, i).value))
        return FALSE;
    }

  return TRUE;
}

/* Seeded, since requests may come from whoever wants them to collide. A part has at least one word. */
static inline guint
hash_bytes (const guint8 *bytes, gsize size)
{
  static gsize seed;
  guint64 hash, word;

  if (g_once_init_enter (&seed))
    g_once_init_leave (&seed, (gsize) g_random_int () | 1);

  hash = seed;
  for (gsize at = 0; at < size; at += sizeof word)
    {
      memcpy (&word, bytes + MIN (at, size - sizeof word), sizeof word);
      hash = (hash ^ word) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
      hash ^= hash >> 29;
    }

  return (guint) (hash ^ hash >> 32);
}

/* Stands for @handler in an identity. Unlike its address, no later handler gets the same. */
gsize
_mediator_identity_number_handler (MediatorHandler *handler)
{
  static gsize last;
  GQuark quark = g_quark_from_static_string ("mediator-handler-number");

  if (g_object_get_qdata (G_OBJECT (handler), quark) == NULL)
    g_object_replace_qdata (G_OBJECT (handler), quark, NULL,
                            GSIZE_TO_POINTER (__atomic_add_fetch (&last, 1, __ATOMIC_RELAXED)),
                            NULL, NULL);

  return GPOINTER_TO_SIZE (g_object_get_qdata (G_OBJECT (handler), quark));
}

/* Fills in only the first part. Returns %FALSE if @request cannot be compared. */
gboolean
_mediator_identity_init_for_request (Identity *self, const GValue *request)
{
  Writer writer = { self->bytes };
  gboolean is_comparable = write_value (&writer, request);

  self->size = self->request_size = finish_part (&writer);

  return is_comparable;
}

/* Returns %FALSE if @request or an item cannot be compared. May run user code. */
gboolean
_mediator_identity_init (Identity *self,
                         const GValue *request,
                         MediatorFrame *frame,
                         gsize handler_number)
{
  gboolean is_comparable = _mediator_identity_init_for_request (self, request);
  Writer writer = { self->bytes + self->request_size };

  write_word (&writer, handler_number);
  write_string (&writer, mediator_kind_get_name (mediator_frame_get_kind (frame)));
  write_string (&writer, mediator_frame_get_key (frame));
  is_comparable = is_comparable && write_items (&writer, frame);

  self->size += finish_part (&writer);
  self->hash = hash_bytes (self->bytes, self->size);

  return is_comparable;
}

gsize
_mediator_identity_get_size (const Identity *self)
{
  return G_STRUCT_OFFSET (Identity, bytes) + self->size;
}

guint
_mediator_identity_hash (gconstpointer self)
{
  return ((const Identity *) self)->hash;
}

gboolean
_mediator_identity_equal (gconstpointer a, gconstpointer b)
{
  const Identity *self = a, *other = b;

  return self->size == other->size && memcmp (self->bytes, other->bytes, self->size) == 0;
}

guint
_mediator_identity_hash_request (gconstpointer data)
{
  const Identity *self = data;

  return hash_bytes (self->bytes, self->request_size);
}

gboolean
_mediator_identity_equal_request (gconstpointer a, gconstpointer b)
{
  const Identity *self = a, *other = b;

  return self->request_size == other->request_size
         && memcmp (self->bytes, other->bytes, self->request_size) == 0;
}

gboolean
_mediator_selection_matches (const Selection *self, MediatorKind *kind, const Identity *identity)
{
  return (self->kind == NULL || g_str_equal (self->kind, mediator_kind_get_name (kind)))
         && (self->request == NULL || _mediator_identity_equal_request (self->request, identity));
}
