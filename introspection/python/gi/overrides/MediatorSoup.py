# SPDX-License-Identifier: LGPL-2.1-or-later

"""What PyGObject lays over the MediatorSoup typelib. The code is in the gi_mediator package."""

from gi_mediator._behaviors._soup import Client

__all__ = ["Client"]
