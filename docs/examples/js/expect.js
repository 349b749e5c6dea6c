// SPDX-License-Identifier: LGPL-2.1-or-later

// Lets the examples fail as tests.
export function expect(actual, expected) {
    if (JSON.stringify(actual) !== JSON.stringify(expected))
        throw new Error(`Expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`);
}
