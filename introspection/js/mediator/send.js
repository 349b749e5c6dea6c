// SPDX-License-Identifier: LGPL-2.1-or-later

// The edge of a send: its options going in, and its outcome coming out.

import Gio from 'gi://Gio';
import Native from 'gi://Mediator?version=1.0';
import Glue from 'gi://MediatorGjs?version=1.0';

import {readOutcome} from './errors.js';
import {
    cleanText, expectDuration, expectInteger, expectMember, expectNoMore, expectText, pack, recycle, unpack,
} from './values.js';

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
 * @property {PublishMode} [mode] how the subscribers of a notification run
 * @property {number} [limit] how many run at once in the mode `bounded`
 */

/**
 * @typedef {object} Parcel all that C needs for a send
 * @property {'send' | 'publish' | 'execute' | 'read' | 'next'} method
 * @property {any} target the Mediator.Dispatcher, Pipeline or Stream, or the visit of a behavior
 * @property {any} address the name of a kind, or the handler for a pipeline
 * @property {any} request packed
 * @property {any} options a Mediator.Options
 * @property {any} cancellable
 * @property {Run[]} [runs] gets the run that has ended
 */

/**
 * @typedef {{ok: boolean, result: unknown, packed: unknown}} Run one of the rest of a route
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
 * @param {Omit<SendOptions, 'cancellable'>} options
 * @param {Parcel['method']} method
 * @returns {any} a Mediator.Options
 */
function makeOptions({timeoutMs, key, atMostOnce, items, parent, mode, limit, trace, ...rest}, method) {
    const native = Native.Options.new();

    expectNoMore(rest);
    if (mode !== undefined || limit !== undefined) {
        if (method !== 'publish')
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
    if (parent !== undefined)
        native.set_parent(nativeParent(parent));

    return native;
}

/**
 * @param {Parcel['method']} method
 * @param {any} target
 * @param {any} address
 * @param {unknown} request
 * @param {SendOptions} [options]
 * @returns {Parcel}
 */
export function makeParcel(method, target, address, request, options) {
    const parcel = {method, target, address, request: pack(request), options: null, cancellable: null};

    if (options === undefined || options === null)
        return parcel;
    if (typeof options !== 'object' || options instanceof Gio.Cancellable)
        throw new TypeError('Options must be an object, such as {cancellable}');

    const {cancellable = null, ...rest} = options;

    parcel.cancellable = expectCancellable(cancellable);
    if (Object.keys(rest).length > 0)
        parcel.options = makeOptions(rest, method);

    return parcel;
}

/**
 * @param {any} cancellable
 * @returns {any}
 */
export function expectCancellable(cancellable) {
    if (cancellable !== null && !(cancellable instanceof Gio.Cancellable))
        throw new TypeError('cancellable must be a Gio.Cancellable');

    return cancellable;
}

const {VALUE, FAILURE} = Glue.Ending;

/** @type {Map<number, {parcel: Parcel, resolve: (value: any) => void, reject: (error: any) => void}>} */
const pending = new Map();
let lastTicket = 0;

const sender = Glue.Sender.new((/** @type {number} */ ticket, /** @type {number} */ ending) => {
    const {parcel, resolve, reject} = /** @type {any} */ (pending.get(ticket));

    pending.delete(ticket);

    // Nothing may escape into C, which would leave the promise pending.
    try {
        (ending === VALUE ? resolve : reject)(take(parcel, ending));
    } catch (error) {
        reject(error);
    }

    return true;
});

/**
 * @param {Parcel} parcel
 * @param {number} ticket
 * @returns {number} a MediatorGjs.Ending
 */
function start({method, target, address, request, options, cancellable}, ticket) {
    switch (method) {
    case 'next':
        return sender.next(ticket, target);
    case 'read':
        return sender.read(ticket, target, cancellable);
    default:
        return sender[method](ticket, target, address, request, options, cancellable);
    }
}

/**
 * @param {Parcel} parcel
 * @param {number} ending
 * @returns {any} the value or the error of the send that has just ended; for a read, an IteratorResult
 */
function take(parcel, ending) {
    const packed = ending === FAILURE ? null : sender.take_value();
    const result = ending === FAILURE ? readOutcome(sender.take_outcome()).error : unpack(packed);

    parcel.runs?.push({ok: ending === VALUE, result, packed});
    recycle(packed);
    recycle(parcel.request);

    return parcel.method === 'read' && ending === VALUE ? {done: packed === null, value: result} : result;
}

/**
 * @param {() => Parcel} prepare what it throws rejects the promise
 * @returns {Promise<any>}
 */
export function sendLater(prepare) {
    return new Promise((resolve, reject) => {
        const parcel = prepare();

        do
            lastTicket = (lastTicket + 1) | 0;
        while (lastTicket === 0 || pending.has(lastTicket));

        const ticket = lastTicket;

        pending.set(ticket, {parcel, resolve, reject});
        try {
            start(parcel, ticket);
        } catch (error) {
            pending.delete(ticket);
            throw error;
        }
    });
}

/**
 * @param {Parcel} parcel
 * @returns {any} the value; a failure is thrown
 */
export function sendNow(parcel) {
    const ending = start(parcel, 0);
    const result = take(parcel, ending);

    if (ending !== VALUE)
        throw result;

    return result;
}

/**
 * @param {string} finish the name of a method that returns or throws
 * @param {(done: (source: any, result: any) => void) => void} begin
 * @returns {Promise<any>}
 */
export function awaitFinish(finish, begin) {
    return new Promise((resolve, reject) => {
        begin((source, result) => {
            try {
                resolve(source[finish](result));
            } catch (error) {
                reject(error);
            }
        });
    });
}
