/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* g_file_replace() cannot serve: it writes straight to a destination that does not exist yet. */

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE */

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

#include "mediator-soup-partial-file-private.h"

struct _PartialFile
{
  int fd;
  char *path;
  char *temporary_path; /* beside @path */
  gboolean has_temporary_name;
  gboolean replaces;
};

static gboolean
fail (const PartialFile *self, int code, GError **error)
{
  g_autofree char *name = g_filename_display_name (self->path);

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), _ ("Cannot save “%s”: %s"), name,
               g_strerror (code));

  return FALSE;
}

/* A file with no name leaves nothing behind, even if the process is killed. */
static gboolean
create (PartialFile *self, const char *folder, int mode)
{
#ifdef O_TMPFILE
  if (g_file_test ("/proc/self/fd", G_FILE_TEST_IS_DIR))
    self->fd = g_open (folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (self->fd >= 0)
    return TRUE;
#endif

  self->fd = g_open (self->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  self->has_temporary_name = self->fd >= 0;

  return self->has_temporary_name;
}

static gboolean
open_beside_destination (PartialFile *self, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (self->path);
  g_autofree char *unique = g_uuid_string_random ();
  GStatBuf old;

  self->temporary_path = g_strdup_printf ("%s/.%s.part", folder, unique);
  self->replaces = g_stat (self->path, &old) == 0;

  if (!self->replaces && errno != ENOENT)
    return fail (self, errno, error);
  if (self->replaces && S_ISDIR (old.st_mode))
    return fail (self, EISDIR, error);
  if (self->replaces && !S_ISREG (old.st_mode))
    {
      g_autofree char *name = g_filename_display_name (self->path);

      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE,
                   _ ("Cannot save “%s”: it is not a regular file"), name);
      return FALSE;
    }

  if (!create (self, folder, self->replaces ? 0600 : 0666))
    return fail (self, errno, error);

  /* A failure is ignored, since some file systems have no permissions. */
  if (self->replaces)
    fchmod (self->fd, old.st_mode & 0777);

  return TRUE;
}

PartialFile *
_mediator_soup_partial_file_new (GFile *destination, GError **error)
{
  PartialFile *self = g_new (PartialFile, 1);

  *self = (PartialFile){ .fd = -1, .path = g_file_get_path (destination) };

  if (self->path == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("A download can only be saved to a file with a local path"));
  else if (open_beside_destination (self, error))
    return self;

  _mediator_soup_partial_file_free (self);

  return NULL;
}

void
_mediator_soup_partial_file_free (PartialFile *self)
{
  if (self->fd >= 0)
    g_close (self->fd, NULL);
  if (self->has_temporary_name)
    g_unlink (self->temporary_path);
  g_free (self->temporary_path);
  g_free (self->path);
  g_free (self);
}

gboolean
_mediator_soup_partial_file_write (
    PartialFile *self, goffset offset, const guint8 *data, gsize size, GError **error)
{
  /* An empty file is not truncated, since ext4 flushes a truncated file when it is closed. */
  if (offset == 0 && lseek (self->fd, 0, SEEK_END) > 0 && ftruncate (self->fd, 0) < 0)
    return fail (self, errno, error);

  for (gsize n_done = 0; n_done < size;)
    {
      gssize n_bytes = pwrite (self->fd, data + n_done, size - n_done, offset + (goffset) n_done);

      if (n_bytes < 0 && errno != EINTR)
        return fail (self, errno, error);
      n_done += (gsize) MAX (n_bytes, 0);
    }

  return TRUE;
}

/* As in g_file_set_contents(), only an old file is worth the wait for the disk.
 * A network file system reports a failed write when a descriptor is closed. */
gboolean
_mediator_soup_partial_file_sync (PartialFile *self, GError **error)
{
  int copy;

  if (self->replaces && g_fsync (self->fd) < 0)
    return fail (self, errno, error);

  copy = fcntl (self->fd, F_DUPFD_CLOEXEC, 0);

  return (copy >= 0 && close (copy) == 0) || fail (self, errno, error);
}

gboolean
_mediator_soup_partial_file_place (PartialFile *self, GError **error)
{
  g_autofree char *nameless = g_strdup_printf ("/proc/self/fd/%d", self->fd);

  if (!self->has_temporary_name
      && linkat (AT_FDCWD, nameless, AT_FDCWD, self->temporary_path, AT_SYMLINK_FOLLOW) < 0)
    return fail (self, errno, error);

  self->has_temporary_name = g_rename (self->temporary_path, self->path) < 0;

  return !self->has_temporary_name || fail (self, errno, error);
}
