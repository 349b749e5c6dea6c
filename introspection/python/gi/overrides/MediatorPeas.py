# SPDX-License-Identifier: LGPL-2.1-or-later

"""What PyGObject lays over the MediatorPeas typelib. The code is in the gi_mediator package."""

from gi_mediator._dispatch._peas import Host

__all__ = ["Host"]
