// SPDX-License-Identifier: LGPL-2.1-or-later

import Native from 'gi://Mediator?version=1.0';

import {Glue} from './bridge.js';
import {expectCancellable, expectInteger, expectNoMore} from './checks.js';
import {KindTable} from './classes.js';
import {findCancellable, packOptions, packPublishMode} from './options.js';
import {Send, awaitEnd} from './send.js';
import {construct} from './settings.js';
import {DRAINS, makeOutcomeHook, toStep} from './step.js';
import {StreamReader} from './stream.js';
import {pack, toStandIn, wrappers} from './values.js';

/**
 * @typedef {import('./call.js').Step} Step
 * @typedef {import('./options.js').SendOptions} SendOptions
 * @typedef {import('./classes.js').KindName} KindName
 * @typedef {(result: any, request: any, call: import('./call.js').Call) => unknown} OutcomeHook
 * @typedef {{priority?: number, wraps?: string[]}} Placement a lower priority is further out, or earlier
 */

// The key under which a native dispatcher keeps its Dispatcher, for as long as C holds it.
const WRAPPER = Symbol('wrapper');

const SLOW_DRAIN_MS = 5000;

/**
 * @param {string[]} wraps
 * @returns {number} Mediator.Wraps
 */
function toWraps(wraps) {
    if (!Array.isArray(wraps) || wraps.some(name => !['request', 'subscriber', 'publish'].includes(name)))
        throw new TypeError('wraps must list some of request, subscriber and publish');

    return wraps.reduce((flags, name) => flags | Native.Wraps[name.toUpperCase()], 0);
}

/** Routes requests and notifications to their handlers, through behaviors. */
export class Dispatcher {
    #kinds = new KindTable();

    /** @param {{clock?: any}} [settings] */
    constructor(settings = {}) {
        /** The Mediator.Dispatcher, for code in other languages. */
        this.native = settings instanceof Native.Dispatcher ? settings : construct(Native.Dispatcher, settings);
        this.native[WRAPPER] ??= this;
    }

    /**
     * @param {any} native a Mediator.Dispatcher that was made elsewhere, as by a plugin's host
     * @returns {Dispatcher}
     */
    static wrap(native) {
        if (!(native instanceof Native.Dispatcher))
            throw new TypeError('Expected a native Mediator.Dispatcher');

        return native[WRAPPER] ?? new Dispatcher(native);
    }

    /**
     * @param {KindName} kind
     * @param {(group: any, name: string) => void} add
     * @returns {number} for remove()
     */
    #register(kind, add) {
        const group = Native.Group.new(null);
        const ancestry = this.#kinds.register(kind);

        add(group, this.#kinds.nameKind(kind));
        if (ancestry !== null)
            group.declare_ancestry(ancestry);

        return this.native.add_group(group);
    }

    /**
     * @param {KindName} kind
     * @param {object} [declaration] `requestType` and `responseType`, or `requestSignature` and
     *   `responseSignature`, and `atMostOnce`
     * @returns {number} for remove()
     */
    declare(kind, declaration = {}) {
        return this.#register(kind, (group, name) => group.declare(construct(Native.Kind, {...declaration, name})));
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

        return this.#register(kind, (group, name) => group[add](name, toStep(handler, Native.Handler)));
    }

    /**
     * @param {KindName} pattern a kind, or a glob
     * @param {Step | object} behavior a function, a pipeline or a Mediator.Behavior
     * @param {Placement} [options]
     * @returns {number} for remove()
     */
    addBehavior(pattern, behavior, {priority = 0, wraps = ['request', 'subscriber'], ...rest} = {}) {
        expectNoMore(rest);

        return this.#register(pattern, (group, name) => group.add_behavior_full(name,
            toStep(behavior, Native.Behavior), expectInteger(priority, 'priority'), toWraps(wraps)));
    }

    /**
     * @param {KindName} pattern
     * @param {number} when a Mediator.Hook
     * @param {any} hook
     * @param {Placement} [options]
     * @returns {number}
     */
    #addHook(pattern, when, hook, {priority = 0, wraps = ['request'], ...rest} = {}) {
        expectNoMore(rest);

        return this.#register(pattern, (group, name) => group.add_hook_full(name, when,
            when === Native.Hook.PRE_PROCESSOR ? toStep(hook, Native.Handler) : makeOutcomeHook(hook),
            expectInteger(priority, 'priority'), toWraps(wraps)));
    }

    /**
     * Runs `hook` before the behaviors. What it throws ends the send.
     *
     * @param {KindName} pattern
     * @param {Step} hook
     * @param {Placement} [options]
     * @returns {number} for remove()
     */
    before(pattern, hook, options) {
        return this.#addHook(pattern, Native.Hook.PRE_PROCESSOR, hook, options);
    }

    /**
     * Runs `hook` with each response. What it throws ends the send.
     *
     * @param {KindName} pattern
     * @param {OutcomeHook} hook
     * @param {Placement} [options]
     * @returns {number} for remove()
     */
    after(pattern, hook, options) {
        return this.#addHook(pattern, Native.Hook.POST_PROCESSOR, hook, options);
    }

    /**
     * Runs `hook` with each failure. What it gives is the response, unless that is undefined.
     *
     * @param {KindName} pattern
     * @param {OutcomeHook} hook
     * @param {Placement} [options]
     * @returns {number} for remove()
     */
    rescue(pattern, hook, options) {
        return this.#addHook(pattern, Native.Hook.FAILURE_HANDLER, hook, options);
    }

    /**
     * Runs `hook` with each failure that was not rescued.
     *
     * @param {KindName} pattern
     * @param {OutcomeHook} hook
     * @param {Placement} [options]
     * @returns {number} for remove()
     */
    onFailure(pattern, hook, options) {
        return this.#addHook(pattern, Native.Hook.FAILURE_OBSERVER, hook, options);
    }

    /**
     * @param {any} telemetry a Mediator.Telemetry, to go around every handler and subscriber
     * @returns {number} for remove()
     */
    addTelemetry(telemetry) {
        return telemetry.attach(this.native);
    }

    /** Throws if a declared kind has no handler, or the registrations have another problem. */
    check() {
        this.native.check();
    }

    /** @returns {string} each kind with its route */
    describe() {
        return this.native.describe_text();
    }

    /**
     * Adds a subscriber of a notification. One for a class also gets its subclasses.
     *
     * @param {KindName} kind
     * @param {Step} subscriber
     * @param {{priority?: number}} [options] a lower priority runs earlier
     * @returns {number} for remove()
     */
    subscribe(kind, subscriber, {priority = 0, ...rest} = {}) {
        expectNoMore(rest);

        return this.#register(kind, (group, name) => group.subscribe_full(
            name, toStep(subscriber, Native.Handler), expectInteger(priority, 'priority')));
    }

    /**
     * @param {KindName} pattern a notification, or a glob
     * @param {import('./options.js').PublishMode} mode
     * @param {number} [limit] how many subscribers run at once in the mode `bounded`
     * @returns {number} for remove()
     */
    setPublishMode(pattern, mode, limit) {
        return this.#register(pattern, (group, name) => group.set_publish_mode(name, ...packPublishMode(mode, limit)));
    }

    /**
     * @param {KindName} pattern a notification, or a glob
     * @param {Step} publisher runs `call.subscribers` in its own way
     * @returns {number} for remove()
     */
    setPublisher(pattern, publisher) {
        return this.#register(pattern, (group, name) => group.set_publisher(name, toStep(publisher, Native.Behavior)));
    }

    /**
     * @param {number} id what a registration returned
     * @returns {boolean} whether it was still there
     */
    remove(id) {
        return this.native.remove(id);
    }

    /**
     * @param {Send} send
     * @param {boolean} isPublish
     * @param {any} kind
     * @param {any} request
     * @param {SendOptions} [options]
     * @returns {any}
     */
    #send(send, isPublish, kind, request, options) {
        try {
            const hasKind = typeof kind !== 'object' || kind === null;
            const name = hasKind ? this.#kinds.nameKind(kind) : null;
            const chosen = hasKind ? options : request;
            const native = packOptions(chosen, isPublish);

            send.request = pack(hasKind ? request : kind, this.#kinds);

            const standIn = toStandIn(send.request);

            Glue.send(send.ticket, this.native, name, isPublish, standIn, standIn ? 0 : send.request, native,
                findCancellable(chosen));
        } catch (error) {
            send.fail(error);
        }

        return send.finish();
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
        return this.#send(new Send(false), false, kind, request, options);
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
        return this.#send(new Send(true), false, kind, request, options);
    }

    /**
     * Sends a request whose handler is a generator, once the first item is wanted.
     *
     * @param {KindName | object} kind
     * @param {any} [request]
     * @param {SendOptions} [options] the cancellable also cancels later reads
     * @returns {StreamReader}
     */
    stream(kind, request, options) {
        const cancellable = (typeof kind === 'object' ? request : options)?.cancellable ?? null;

        return new StreamReader(() => this.request(kind, request, options), cancellable);
    }

    /**
     * Runs the subscribers of a notification. Without a kind, an object goes to those of its classes.
     *
     * @param {KindName | object} kind
     * @param {unknown} [event]
     * @param {SendOptions} [options]
     * @returns {Promise<void>}
     */
    publish(kind, event, options) {
        return this.#send(new Send(false), true, kind, event, options);
    }

    /**
     * Blocks as publish() waits.
     *
     * @param {KindName | object} kind
     * @param {unknown} [event]
     * @param {SendOptions} [options]
     */
    publishSync(kind, event, options) {
        this.#send(new Send(true), true, kind, event, options);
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
     * Refuses new sends, and closes once every handler has really ended. A step may start that, but
     * cannot wait for it, as it would wait for itself.
     *
     * @param {{cancellable?: any}} [options] the cancellable stops the waiting, not the sends
     * @returns {Promise<void>}
     */
    drain(options) {
        return Object.assign(this.#drain(options), {[DRAINS]: this.native});
    }

    /** @param {{cancellable?: any}} [options] */
    async #drain({cancellable = null, ...rest} = {}) {
        expectNoMore(rest);
        expectCancellable(cancellable);
        this.native.close(Native.CloseMode.DRAIN);

        // GJS does not show who awaits a promise, so a step that awaits this one cannot be refused.
        const hint = setTimeout(() => log(`Mediator: drain() has waited ${SLOW_DRAIN_MS / 1000} s for running steps. ` +
            'If one of them waits for that drain(), neither will ever end.'), SLOW_DRAIN_MS);

        await awaitEnd(ticket => Glue.wait_closed(ticket, this.native, cancellable))
            .finally(() => clearTimeout(hint));
        this.close();
    }
}

wrappers.Dispatcher = Dispatcher;
