// SPDX-License-Identifier: LGPL-2.1-or-later

// The edge of a send: its options going in, and its outcome coming out.

import Gio from 'gi://Gio';
import Native from 'gi://Mediator?version=1.0';

import {readOutcome} from './errors.js';
import {expectDuration, expectNoMore, expectText, pack} from './values.js';

/**
 * @typedef {object} SendOptions
 * @property {any} [cancellable] a Gio.Cancellable
 * @property {number} [timeoutMs] when the sender stops caring
 * @property {string} [key] what strategies partition their state by
 * @property {boolean} [atMostOnce] whether the work must not be done twice
 * @property {Record<string, unknown>} [items] what every step can read with `getItem()`
 * @property {import('./call.js').Call} [parent] the call to nest the send in
 */

/** @type {[null, null]} */
const NO_OPTIONS = [null, null];

/**
 * @param {any} parent
 * @returns {any} a Mediator.Call
 */
function nativeParent(parent) {
    if (!(parent?.native instanceof Native.Call))
        throw new TypeError('parent must be a call that has not been answered');

    return parent.native;
}

/**
 * @param {Omit<SendOptions, 'cancellable'>} options
 * @returns {any} a Mediator.Options
 */
function makeOptions({timeoutMs, key, atMostOnce, items, parent, ...rest}) {
    const native = Native.Options.new();

    expectNoMore(rest);
    if (timeoutMs !== undefined && timeoutMs !== Infinity)
        native.set_timeout_ms(expectDuration(timeoutMs, 'timeoutMs'));
    if (key !== undefined)
        native.set_key(expectText(key, 'key'));
    if (atMostOnce)
        native.set_at_most_once(true);
    for (const [name, value] of Object.entries(items ?? {}))
        native.set_item(expectText(name, 'The name of an item'), pack(value));
    if (parent !== undefined)
        native.set_parent(nativeParent(parent));

    return native;
}

/**
 * @param {SendOptions} [options]
 * @returns {[any, any]} the Mediator.Options and Gio.Cancellable that every send takes
 */
export function packOptions(options) {
    if (options === undefined || options === null)
        return NO_OPTIONS;
    if (typeof options !== 'object' || options instanceof Gio.Cancellable)
        throw new TypeError('Options must be an object, such as {cancellable}');

    const {cancellable = null, ...rest} = options;

    if (cancellable !== null && !(cancellable instanceof Gio.Cancellable))
        throw new TypeError('cancellable must be a Gio.Cancellable');

    return [Object.keys(rest).length > 0 ? makeOptions(rest) : null, cancellable];
}

/**
 * @param {any} outcome a Mediator.Outcome
 * @param {(value: any) => void} resolve
 * @param {(error: any) => void} reject
 */
export function settle(outcome, resolve, reject) {
    // Nothing may escape into C, which would leave the promise pending.
    try {
        const {ok, value, error} = readOutcome(outcome);

        if (ok)
            resolve(value);
        else
            reject(error);
    } catch (error) {
        reject(error);
    }
}

/**
 * @param {string} finish the name of a method that gives a Mediator.Outcome
 * @param {(done: (source: any, result: any) => void) => void} start
 * @returns {Promise<any>} the value of the outcome
 */
export function awaitOutcome(finish, start) {
    return new Promise((resolve, reject) => {
        start((source, result) => settle(source[finish](result), resolve, reject));
    });
}

/**
 * @param {string} finish the name of a method that returns or throws
 * @param {(done: (source: any, result: any) => void) => void} start
 * @returns {Promise<any>}
 */
export function awaitFinish(finish, start) {
    return new Promise((resolve, reject) => {
        start((source, result) => {
            try {
                resolve(source[finish](result));
            } catch (error) {
                reject(error);
            }
        });
    });
}
