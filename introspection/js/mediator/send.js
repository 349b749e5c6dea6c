// SPDX-License-Identifier: LGPL-2.1-or-later

// Waits for a send, a read, a run of the rest of a route or a drain, and turns its end into a result.

import Native from 'gi://Mediator?version=1.0';

import {Glue, dropTicket, takeTicket} from './bridge.js';
import {addDetails, makeCancelled, makeError} from './errors.js';
import {makeForeign, recycle, recycleExceptions, unpack} from './values.js';

/** @type {Send[] | null} those whose promises are settled once the running reaction has done its work */
let unsettled = null;

/**
 * GJS copies the stack when a promise is settled, and takes a microsecond longer over that beneath
 * a call into C. Waiting delays no sender, since no other job runs within a promise's reaction.
 *
 * @param {(value: unknown) => void} reaction for `then()`
 * @returns {(value: unknown) => void} the same, but it settles last the promises of the sends that it ends
 */
export function settlingLast(reaction) {
    return value => {
        const ended = unsettled = /** @type {Send[]} */ ([]);

        try {
            reaction(value);
        } finally {
            unsettled = null;
            for (let index = 0; index < ended.length; index++)
                ended[index].settle(ended[index].result);
        }
    };
}

/**
 * One operation of the native half. Its starter passes `ticket` to C, gives fail() whatever that
 * throws, and returns finish().
 *
 * A starter whose handlers are JavaScript does that itself rather than through awaitEnd(). They run
 * within the start, and GJS copies the whole stack into every promise that they make.
 */
export class Send {
    /** @type {unknown} the packed request, which is recycled at the end */
    request = null;

    /** @type {unknown} the packed value or exception that it ended with, if any */
    packed;

    ok = false;

    /** @type {unknown} the value, or what to throw */
    result;

    ended = false;

    /** @type {Promise<any> | null} */
    #promise = null;

    /** @type {(result: unknown) => void} resolves the promise, or after a failure rejects it */
    settle = Boolean;

    /** @type {(error: unknown) => void} */
    #reject = Boolean;

    /** @param {boolean} blocking */
    constructor(blocking) {
        this.ticket = takeTicket(this, blocking);
        if (!blocking) {
            this.#promise = new Promise((resolve, reject) => {
                this.settle = resolve;
                this.#reject = reject;
            });
        }
    }

    /** @type {import('./bridge.js').EndListener} */
    end(ok, isCancelled, retryAfterMs, isWithheld, value) {
        try {
            if (isWithheld && !ok) {
                this.result = addDetails(Glue.get_reported(), retryAfterMs);
            } else {
                this.packed = isWithheld ? Glue.get_reported() : value;
                this.result = unpack(this.packed);
                this.ok = ok !== 0;
            }
        } catch (error) {
            this.result = error;
        }

        // A sender that has cancelled hears only that, as from any GIO operation.
        if (isCancelled)
            [this.ok, this.result] = [false, Object.assign(makeCancelled(), this.ok ? {value: this.result} : {})];
        this.ended = true;
        this.conclude();
        if (this.#promise === null)
            return;

        this.#recycle();
        if (!this.ok)
            this.settle = this.#reject;
        if (unsettled === null)
            this.settle(this.result);
        else
            unsettled.push(this);
    }

    /** For a subclass: it has ended, and the sender has yet to hear `result`. */
    conclude() {}

    /** @param {unknown} error why it could not start */
    fail(error) {
        dropTicket(this.ticket);
        this.end(0, 0, 0, 0, makeForeign(error));
    }

    #recycle() {
        recycle(this.packed);
        recycle(this.request);
        recycleExceptions();
    }

    /** @returns {any} a promise; or, if it blocked, the value, and a failure is thrown */
    finish() {
        if (this.#promise !== null)
            return this.#promise;

        if (!this.ended)
            this.fail(makeError(Native.Error.CRASHED, 'GJS did not let the answer of a blocking send through'));

        // While the call into C lasted, GJS held its arguments, so their stand-ins could not be recycled.
        this.#recycle();
        if (!this.ok)
            throw this.result;

        return this.result;
    }
}

/**
 * Starts an operation, and promises its result.
 *
 * @param {(ticket: number) => void} start
 * @returns {Promise<any>}
 */
export function awaitEnd(start) {
    const send = new Send(false);

    try {
        start(send.ticket);
    } catch (error) {
        send.fail(error);
    }

    return send.finish();
}
