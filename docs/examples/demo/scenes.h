/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

void play_scenes (void);
void compare_under_load (void);
