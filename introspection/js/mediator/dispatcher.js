// SPDX-License-Identifier: LGPL-2.1-or-later

import Native from 'gi://Mediator?version=1.0';

import {toStep} from './call.js';
import {valueOf} from './errors.js';
import {awaitFinish, awaitOutcome, packOptions} from './send.js';
import {construct} from './settings.js';
import {expectNoMore, nameKind, pack, packNumber} from './values.js';

/**
 * @typedef {import('./call.js').Step} Step
 * @typedef {import('./send.js').SendOptions} SendOptions
 * @typedef {import('./values.js').KindName} KindName
 */

/** @type {WeakMap<object, Dispatcher>} */
const dispatchers = new WeakMap();

/**
 * @param {string[]} wraps
 * @returns {number} Mediator.Wraps
 */
function toWraps(wraps) {
    return wraps.reduce((flags, name) => {
        if (!['request', 'subscriber', 'publish'].includes(name))
            throw new TypeError('wraps must list some of request, subscriber and publish');

        return flags | Native.Wraps[name.toUpperCase()];
    }, 0);
}

/** Routes requests and notifications to their handlers, through behaviors. */
export class Dispatcher {
    /** @param {{clock?: any}} [settings] */
    constructor(settings = {}) {
        /** The Mediator.Dispatcher, for code in other languages. */
        this.native = settings instanceof Native.Dispatcher ? settings : construct(Native.Dispatcher, settings);
        dispatchers.set(this.native, this);
    }

    /**
     * @param {any} native a Mediator.Dispatcher that was made elsewhere, as by a plugin's host
     * @returns {Dispatcher}
     */
    static wrap(native) {
        if (!(native instanceof Native.Dispatcher))
            throw new TypeError('Expected a native Mediator.Dispatcher');

        return dispatchers.get(native) ?? new Dispatcher(native);
    }

    /**
     * @param {KindName} kind
     * @param {object} [declaration] `requestType` and `responseType`, or `requestSignature` and
     *   `responseSignature`, and `atMostOnce`
     * @returns {number} for remove()
     */
    declare(kind, declaration = {}) {
        return this.native.declare(construct(Native.Kind, {...declaration, name: nameKind(kind)}));
    }

    /**
     * Adds the handler of a kind. What it returns, throws or promises is the answer.
     *
     * @param {KindName} kind
     * @param {Step} handler
     * @param {{replace?: boolean}} [options]
     * @returns {number} for remove()
     */
    handle(kind, handler, {replace = false, ...rest} = {}) {
        const add = replace ? 'replace_handler' : 'add_handler';

        expectNoMore(rest);

        return this.native[add](nameKind(kind), toStep(handler, Native.Handler));
    }

    /**
     * @param {KindName} pattern a kind, or a glob
     * @param {Step | object} behavior a function, a pipeline or a Mediator.Behavior
     * @param {{priority?: number, wraps?: string[]}} [options] a lower priority is further out
     * @returns {number} for remove()
     */
    addBehavior(pattern, behavior, {priority = 0, wraps = ['request', 'subscriber'], ...rest} = {}) {
        expectNoMore(rest);

        return this.native.add_behavior_full(
            nameKind(pattern), toStep(behavior, Native.Behavior), priority, toWraps(wraps));
    }

    /**
     * @param {number} id what a registration returned
     * @returns {boolean} whether it was still there
     */
    remove(id) {
        return this.native.remove(id);
    }

    /**
     * @param {any} kind
     * @param {any} request
     * @param {SendOptions} [options]
     * @returns {any[]} the kind, request, options and cancellable that every send takes
     */
    #packSend(kind, request, options) {
        if (typeof kind === 'object' && kind !== null)
            return [null, pack(kind), ...packOptions(request)];

        const name = nameKind(kind);
        const value = typeof request === 'number'
            ? packNumber(request, this.native.dup_kind(name)?.get_request_type())
            : pack(request);

        return [name, value, ...packOptions(options)];
    }

    /**
     * Sends a request. Without a kind, an object goes to the handler of its class.
     *
     * @param {KindName | object} kind
     * @param {unknown} [request]
     * @param {SendOptions} [options]
     * @returns {Promise<any>}
     */
    request(kind, request, options) {
        return awaitOutcome('send_full_finish', done =>
            this.native.send_full_async(...this.#packSend(kind, request, options), done));
    }

    /**
     * Blocks as request() waits. It cannot wait for a step that is async JavaScript.
     *
     * @param {KindName | object} kind
     * @param {unknown} [request]
     * @param {SendOptions} [options]
     * @returns {any}
     */
    requestSync(kind, request, options) {
        return valueOf(this.native.send_full(...this.#packSend(kind, request, options)));
    }

    /** @returns {boolean} whether new sends are refused */
    get closed() {
        return this.native.is_closed();
    }

    /** Refuses new sends, cancels those that are running, and drops every registration. */
    close() {
        this.native.close(Native.CloseMode.CANCEL);
    }

    /**
     * Refuses new sends, and closes once every handler has really ended.
     *
     * @param {{cancellable?: any}} [options] the cancellable stops the waiting, not the sends
     * @returns {Promise<void>}
     */
    async drain({cancellable = null, ...rest} = {}) {
        expectNoMore(rest);
        this.native.close(Native.CloseMode.DRAIN);
        await awaitFinish('wait_closed_finish', done => this.native.wait_closed_async(cancellable, done));
        this.close();
    }
}
