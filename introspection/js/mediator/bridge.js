// SPDX-License-Identifier: LGPL-2.1-or-later

// Loads the native half of the module, which reports the end of each operation by a ticket.

import gi from 'gi';
import GLib from 'gi://GLib';
import Native from 'gi://Mediator?version=1.0';
import System from 'system';

/**
 * It is installed privately, at a fixed place relative to the library's own typelib.
 *
 * @returns {any} the namespace MediatorGjs
 */
function loadGlue() {
    // GJS 1.85.2 moved to GLib's own libgirepository, which has no functions without a repository.
    const isNew = System.version >= 18502;
    const {Repository} = gi.require('GIRepository', isNew ? '3.0' : '2.0');
    const repository = isNew ? Repository.dup_default() : Repository.get_default();
    const typelibs = GLib.path_get_dirname(repository.get_typelib_path(Native.__name__));
    const folder = GLib.build_filenamev([GLib.path_get_dirname(typelibs), 'mediator-1.0', 'gjs']);
    const paths = isNew ? repository : Repository;

    paths.prepend_search_path(folder);
    paths.prepend_library_path(folder);

    return gi.require('MediatorGjs', '1.0');
}

export const Glue = loadGlue();

/**
 * @typedef {(ok: number, isCancelled: number, retryAfterMs: number, isWithheld: number, value: any) => void}
 *   EndListener is given what MediatorGjs.init() describes
 * @typedef {{end: EndListener}} Waiter
 */

/** @type {Map<number, Waiter>} those whose operations have yet to end, by ticket */
export const waiters = new Map();
let lastTicket = 0;

/** @type {(ticket: number, ...report: Parameters<EndListener>) => true} */
export const hearEnd = (ticket, ok, isCancelled, retryAfterMs, isWithheld, value) => {
    const waiter = waiters.get(ticket);

    waiters.delete(ticket);
    waiter?.end(ok, isCancelled, retryAfterMs, isWithheld, value);

    return true;
};

/**
 * @param {Waiter} waiter must not throw
 * @param {boolean} [blocking] whether the operation is to end before it returns
 * @returns {number} a ticket that no other operation has had
 */
export function takeTicket(waiter, blocking = false) {
    const ticket = blocking ? -++lastTicket : ++lastTicket;

    waiters.set(ticket, waiter);

    return ticket;
}

/** @param {number} ticket one whose end is no longer of interest */
export function dropTicket(ticket) {
    waiters.delete(ticket);
}
