# SPDX-License-Identifier: LGPL-2.1-or-later

"""What PyGObject lays over the Mediator typelib. The code is in the gi_mediator package."""

from gi_mediator._exports import *  # noqa: F401,F403
from gi_mediator._exports import __all__  # noqa: F401
