// SPDX-License-Identifier: LGPL-2.1-or-later

// Runs functions as handlers and behaviors: return, throw and await become answers.

import Gio from 'gi://Gio';
import GObject from 'gi://GObject';
import Native from 'gi://Mediator?version=1.0';

import {Dispatcher} from './dispatcher.js';
import {makeFailure, readOutcome} from './errors.js';
import {
    cleanText, expectDuration, expectFunction, expectText, isThenable, pack, packNumber, unpack,
} from './values.js';

/**
 * @typedef {import('./errors.js').Result} Result
 * @typedef {import('./send.js').SendOptions} SendOptions
 * @typedef {(request: any, call: Call) => unknown} Step
 */

/** @returns {any} */
function makeCancelled() {
    return new Gio.IOErrorEnum({code: Gio.IOErrorEnum.CANCELLED, message: 'Operation was cancelled'});
}

/** @type {(step: Step, native: any) => boolean} */
let visit;

/** One visit of a request to a handler or behavior. */
export class Call {
    // Dropped with the answer. A closure that C holds, such as one connected to the cancellable,
    // often captures its call, and no collector could break that cycle.
    /** @type {any} */
    #native;

    /** @type {(() => void) | null} */
    #decision = null;

    /** @type {(Result & {outcome: any})[] | null} */
    #runs = null;

    /** @type {Set<() => void> | null} */
    #cleanups = null;

    #requestReplaced = false;

    /** @type {any} */
    #request;

    /** @param {any} native */
    constructor(native) {
        this.#native = native;
    }

    static {
        visit = (step, native) => {
            const call = new Call(native);

            try {
                call.#request = native.get_request();

                const returned = step(unpack(call.#request), call);

                if (isThenable(returned))
                    Promise.resolve(returned).then(value => call.#end(true, value), error => call.#end(false, error));
                else
                    call.#end(true, returned);
            } catch (error) {
                call.#end(false, error);
            }

            return true;
        };
    }

    /**
     * @param {boolean} ok
     * @param {unknown} result the value, or what was thrown
     */
    #end(ok, result) {
        this.#cleanups?.forEach(cleanup => cleanup());

        try {
            this.#answer(ok, result);
        } catch (error) {
            this.#answer(false, error);
        }

        this.#native = this.#request = this.#decision = this.#runs = this.#cleanups = null;
    }

    /**
     * @param {boolean} ok
     * @param {unknown} result
     */
    #answer(ok, result) {
        // What the rest of the route gave goes on as it came, with all that C knows about it.
        const run = this.#runs?.find(r => r.ok === ok && Object.is(ok ? r.value : r.error, result));
        const native = this.#native;

        if (ok && this.#decision)
            this.#decision();
        else if (run)
            native.return_outcome(run.outcome);
        else if (!ok)
            native.return_outcome(makeFailure(result));
        else if (typeof result === 'number')
            native.return_value(packNumber(result, native.get_kind()?.get_response_type()));
        else
            native.return_value(pack(result));
    }

    get #live() {
        if (this.#native === null)
            throw new TypeError('This call has been answered');

        return this.#native;
    }

    /** @returns {any} the Mediator.Call, or null once it is answered */
    get native() {
        return this.#native;
    }

    /** @returns {string} the name of the request's kind */
    get kind() {
        return this.#live.get_kind()?.get_name();
    }

    /** @returns {number} which attempt this is, from 1 */
    get attempt() {
        return this.#live.get_attempt();
    }

    /** @returns {string | undefined} what strategies partition their state by */
    get key() {
        return this.#live.get_key() ?? undefined;
    }

    /** @returns {any} the Gio.Cancellable of this attempt */
    get cancellable() {
        return this.#live.get_cancellable();
    }

    /** @returns {boolean} whether the sender cancelled, or this attempt timed out or lost */
    get cancelled() {
        return this.#live.is_cancelled();
    }

    /** @returns {Result | undefined} what a recovery step or a fallback is called about */
    get lastOutcome() {
        const outcome = this.#live.get_last_outcome();

        return outcome === null ? undefined : readOutcome(outcome);
    }

    /** @returns {Dispatcher} the dispatcher that the request was sent to */
    get dispatcher() {
        const native = this.#live.dup_dispatcher();

        if (native === null)
            throw new TypeError('This call has no dispatcher');

        return Dispatcher.wrap(native);
    }

    /**
     * @param {string} name
     * @returns {any} what the sender, an outer behavior or a parent call has set
     */
    getItem(name) {
        return unpack(this.#live.get_item(expectText(name, 'The name of an item')));
    }

    /**
     * @param {string} name
     * @param {unknown} value for the steps inside this one, and for nested sends
     */
    setItem(name, value) {
        this.#live.set_item(expectText(name, 'The name of an item'), pack(value));
    }

    /** @param {string} key the partition key for the rest of the route */
    setKey(key) {
        this.#live.set_key(expectText(key, 'A key'));
    }

    /** Says that the failure to come is not worth repeating. */
    markPermanent() {
        this.#native?.mark_permanent();
    }

    /** Says that the failure to come left no effect. */
    markSafeToRepeat() {
        this.#native?.mark_safe_to_repeat();
    }

    /** @param {number} milliseconds the least time to wait before the answer to come is retried */
    setRetryAfterMs(milliseconds) {
        this.#native?.set_retry_after_ms(expectDuration(milliseconds, 'A retry-after hint'));
    }

    /** Says that something was done that cannot be done twice. */
    commit() {
        this.#native?.commit();
    }

    /** Starts every idle timeout around this call afresh. */
    reportProgress() {
        this.#native?.report_progress();
    }

    /**
     * Calls `listener` if this attempt is cancelled before it answers, at once if it already is.
     *
     * @param {() => void} listener
     * @returns {() => void} stops listening
     */
    onCancel(listener) {
        const {cancellable} = this;

        expectFunction(listener, 'A listener');
        if (cancellable.is_cancelled()) {
            listener();
            return () => {};
        }

        // Not Gio.Cancellable's own connect(), whose disconnect() deadlocks inside a listener.
        const id = cancellable.connect_after('cancelled', () => listener());
        const stop = () => {
            if (this.#cleanups?.delete(stop))
                GObject.signal_handler_disconnect(cancellable, id);
        };

        (this.#cleanups ??= new Set()).add(stop);

        return stop;
    }

    /**
     * Waits on the send's clock, and fails as cancelled as soon as this attempt is.
     *
     * @param {number} milliseconds
     * @returns {Promise<void>}
     */
    sleep(milliseconds) {
        return new Promise((resolve, reject) => {
            const clock = this.#live.get_clock();
            const time = clock.get_time() + expectDuration(milliseconds, 'A delay') * 1000;
            const timer = clock.call_at(time, () => {
                stop();
                resolve();
            });
            const stop = this.onCancel(() => {
                timer.cancel();
                reject(makeCancelled());
            });
        });
    }

    /**
     * Sends a request that inherits this call's cancellation, deadline and items.
     *
     * @param {any} kind
     * @param {unknown} [request]
     * @param {SendOptions} [options]
     * @returns {Promise<any>}
     */
    request(kind, request, options) {
        return this.dispatcher.request(...this.#nest(kind, request, options));
    }

    /**
     * Blocks as request() waits.
     *
     * @param {any} kind
     * @param {unknown} [request]
     * @param {SendOptions} [options]
     * @returns {any}
     */
    requestSync(kind, request, options) {
        return this.dispatcher.requestSync(...this.#nest(kind, request, options));
    }

    /**
     * @param {any} kind
     * @param {any} request
     * @param {SendOptions} [options]
     * @returns {[any, unknown, SendOptions?]}
     */
    #nest(kind, request, options) {
        return typeof kind === 'object'
            ? [kind, {...request, parent: this}]
            : [kind, request, {...options, parent: this}];
    }

    /** @param {unknown[]} request the request for the rest of the route, or none for the same */
    #passOn(request) {
        if (request.length > 0 || this.#requestReplaced) {
            const [value] = request.length > 0 ? request : [unpack(this.#request)];

            this.#live.set_request(typeof value === 'number'
                ? packNumber(value, this.#live.get_kind()?.get_request_type())
                : pack(value));
        }
        this.#requestReplaced = request.length > 0;
    }

    /**
     * @param {any} outcome
     * @returns {Result}
     */
    #record(outcome) {
        const result = readOutcome(outcome);

        (this.#runs ??= []).unshift({...result, outcome});

        return result;
    }

    /**
     * For a behavior: runs the rest of the route. Several runs may go at once, and those that
     * are left when the behavior answers are cancelled.
     *
     * @param {...unknown} request another request for this run, if any
     * @returns {Promise<any>}
     */
    next(...request) {
        const promise = new Promise((resolve, reject) => {
            this.#passOn(request);
            this.#live.next((/** @type {any} */ _call, /** @type {any} */ outcome) => {
                // GJS only borrows a boxed argument.
                const {ok, value, error} = this.#record(outcome.copy());

                if (ok)
                    resolve(value);
                else
                    reject(error);

                return true;
            });
        });

        // A run that the behavior leaves behind is no unhandled rejection.
        promise.catch(() => {});

        return promise;
    }

    /**
     * Blocks as next() waits. In an async send the rest must answer at once.
     *
     * @param {...unknown} request
     * @returns {any}
     */
    nextSync(...request) {
        this.#passOn(request);

        const {ok, value, error} = this.#record(this.#live.next_sync());

        if (!ok)
            throw error;

        return value;
    }

    /**
     * For a behavior: once it returns, answers with whatever the rest of the route gives.
     *
     * @param {...unknown} request another request, if any
     */
    proceed(...request) {
        const native = this.#live;

        this.#passOn(request);
        this.#decision = () => native.proceed();
    }

    /**
     * For a behavior: once it returns, answers with a Refused.
     *
     * @param {string} reason a short word from a fixed set, for programs to match
     * @param {string} description a sentence for people
     * @param {number} [retryAfterMs]
     */
    refuse(reason, description, retryAfterMs = 0) {
        const native = this.#live;
        const details = [
            expectText(reason, 'A reason'),
            expectText(description, 'A description'),
            expectDuration(retryAfterMs, 'retryAfterMs'),
        ];

        this.#decision = () => native.refuse(...details);
    }
}

/**
 * Makes a handler or behavior that is run, cancelled and freed only on this thread.
 *
 * @param {Step} step
 * @param {any} [original] the user's function, if `step` only adapts it
 * @returns {any} a Mediator.Callback
 */
export function makeCallback(step, original = step) {
    const isAsync = original[Symbol.toStringTag] === 'AsyncFunction';
    const flags = Native.RunFlags.THIS_THREAD | (isAsync ? Native.RunFlags.ASYNC : 0);
    const name = typeof original.name === 'string' && original.name !== '' ? cleanText(original.name) : null;

    return Native.Callback.new(name, flags, visit.bind(null, step));
}

/**
 * @param {any} step a function, a pipeline, or an object that implements `type`
 * @param {any} type Mediator.Handler or Mediator.Behavior
 * @returns {any} an object that implements `type`
 */
export function toStep(step, type) {
    if (typeof step === 'function')
        return makeCallback(step);

    const native = step?.native ?? step;
    const isHandler = type === Native.Handler;

    if (!(native instanceof type))
        throw new TypeError(`Expected a function or a Mediator.${isHandler ? 'Handler' : 'Behavior'}`);

    // A class written in JavaScript must not be called on another thread either.
    if (!String(native.constructor).startsWith('class'))
        return native;

    return isHandler
        ? Native.Callback.new_for_handler(native, Native.RunFlags.THIS_THREAD)
        : Native.Callback.new_for_behavior(native, Native.RunFlags.THIS_THREAD);
}
