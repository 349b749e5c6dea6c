# SPDX-License-Identifier: LGPL-2.1-or-later

"""Pipelines, the settings of strategies, and the clients that run under a pipeline."""
