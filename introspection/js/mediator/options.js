// SPDX-License-Identifier: LGPL-2.1-or-later

// The options of a send.

import Gio from 'gi://Gio';
import Native from 'gi://Mediator?version=1.0';

import {
    cleanText, expectCancellable, expectDuration, expectInteger, expectMember, expectNoMore, expectText, expectType,
} from './checks.js';
import {pack} from './values.js';

/**
 * @typedef {'sequential' | 'continuing' | 'parallel' | 'bounded'} PublishMode
 */

/**
 * @typedef {object} SendOptions
 * @property {any} [cancellable] a Gio.Cancellable
 * @property {number} [timeoutMs] when the sender stops caring
 * @property {string} [key] what strategies partition their state by
 * @property {boolean} [atMostOnce] whether the work must not be done twice
 * @property {Record<string, unknown>} [items] what every step can read with `getItem()`
 * @property {import('./call.js').Call} [parent] the call to nest the send in
 * @property {import('./telemetry.js').TraceHeaders} [trace] the span to nest the send under
 * @property {(amount: number, total?: number) => void} [progress] hears what the handler reports
 * @property {PublishMode} [mode] how the subscribers of a notification run
 * @property {number} [limit] how many run at once in the mode `bounded`
 */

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
 * @param {PublishMode | undefined} mode
 * @param {number} [limit]
 * @returns {[number, number]}
 */
export function packPublishMode(mode, limit = 0) {
    return [expectMember(mode, Native.PublishMode, 'mode'), Math.max(expectInteger(limit, 'limit'), 0)];
}

/**
 * @param {SendOptions} options
 * @param {boolean} isPublish
 * @returns {any} a Mediator.Options
 */
function makeOptions(options, isPublish) {
    const {cancellable: _, timeoutMs, key, atMostOnce, items, parent, mode, limit, trace, progress, ...rest} = options;
    const native = Native.Options.new();

    expectNoMore(rest);
    if (mode !== undefined || limit !== undefined) {
        if (!isPublish)
            throw new TypeError('Only a notification has a mode and a limit');
        native.set_publish_mode(...packPublishMode(mode, limit));
    }
    if (timeoutMs !== undefined && timeoutMs !== Infinity)
        native.set_timeout_ms(expectDuration(timeoutMs, 'timeoutMs'));
    if (key !== undefined)
        native.set_key(expectText(key, 'key'));
    if (atMostOnce)
        native.set_at_most_once(true);
    if (items !== undefined && (typeof items !== 'object' || Symbol.iterator in Object(items)))
        throw new TypeError('items must be a plain object');
    for (const [name, value] of Object.entries(items ?? {}))
        native.set_item(expectText(name, 'The name of an item'), pack(value));
    if (trace !== undefined) {
        native.set_traceparent(...[trace.traceparent, trace.tracestate].map(header =>
            typeof header === 'string' ? cleanText(header) : null));
    }
    if (progress !== undefined) {
        expectType(progress, 'function', 'progress');
        native.set_progress_func((/** @type {number} */ amount, /** @type {number} */ total) =>
            progress(amount, total < 0 ? undefined : total));
    }
    if (parent !== undefined)
        native.set_parent(nativeParent(parent));

    return native;
}

/**
 * @param {SendOptions | null | undefined} options
 * @param {boolean} [isPublish]
 * @returns {any} a Mediator.Options, or null if there is nothing but a cancellable
 */
export function packOptions(options, isPublish = false) {
    if (options === undefined || options === null)
        return null;
    if (typeof options !== 'object' || options instanceof Gio.Cancellable)
        throw new TypeError('Options must be an object, such as {cancellable}');

    for (const name in options) {
        if (name !== 'cancellable')
            return makeOptions(options, isPublish);
    }

    return null;
}

/**
 * @param {SendOptions | null | undefined} options
 * @returns {any} a Gio.Cancellable, or null
 */
export function findCancellable(options) {
    return expectCancellable(options?.cancellable ?? null);
}
