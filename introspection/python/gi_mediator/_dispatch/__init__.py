# SPDX-License-Identifier: LGPL-2.1-or-later

"""The dispatcher, and what is registered with it or read from it."""
