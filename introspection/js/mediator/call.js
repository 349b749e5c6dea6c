// SPDX-License-Identifier: LGPL-2.1-or-later

// What a handler or behavior sees of a send.

import Native from 'gi://Mediator?version=1.0';

import {dropTicket, takeTicket} from './bridge.js';
import {expectDuration, expectText, expectType} from './checks.js';
import {makeCancelled, readOutcome} from './errors.js';
import {Send} from './send.js';
import {traceHeaders} from './telemetry.js';
import {pack, parseVariant, quote, unpack, wrappers} from './values.js';

/**
 * @typedef {import('./errors.js').Result} Result
 * @typedef {import('./options.js').SendOptions} SendOptions
 * @typedef {(request: any, call: Call) => unknown} Step
 */

/**
 * @typedef {(isAnswered: boolean) => void} Watcher hears that a call is cancelled, or else that its step has answered
 */

/** @param {Promise<unknown>} promise one that a step may leave behind, which is no unhandled rejection */
function ignoreRejection(promise) {
    promise.catch(() => {});
}

/**
 * @param {number} count
 * @returns {number}
 */
function expectCount(count) {
    if (!Number.isSafeInteger(count) || count < 0)
        throw new TypeError('The amount and total of progress must be whole numbers, 0 or more');

    return count;
}

/** A run of the rest of a route, which a behavior may leave behind. */
class Run extends Send {
    conclude() {
        if (!this.ok)
            ignoreRejection(this.finish());
    }
}

/** What a Call shares with the code that runs its step. */
export class CallState {
    /**
     * A MediatorGjs.Invocation, which is dropped with the answer. A closure that C holds, such as
     * one connected to the cancellable, often captures its call, and no collector could break that cycle.
     *
     * @type {any}
     */
    invocation = null;

    /**
     * A generator keeps one Call, whose invocation is that of each read in turn. This is what it began as.
     *
     * @type {{invocation: any, kind: string, attempt: number, key?: string, dispatcher: any} | null}
     */
    origin = null;

    /** @type {unknown} */
    request;

    /** @type {((invocation: any) => number) | null} how to answer when the step returns, if not with its value */
    decision = null;

    /** @type {Send[] | null} the runs of the rest of the route that have started */
    runs = null;

    /** @type {string[] | null} as members for parseVariant() */
    violations = null;

    /** @type {Set<Watcher> | null} */
    #watchers = null;

    #cancelTicket = 0;

    /**
     * @param {Watcher} watcher told at once if the call is cancelled already
     * @returns {() => void} stops watching
     */
    watch(watcher) {
        const watchers = this.#watchers ??= new Set();

        if (watchers.size === 0)
            this.#cancelTicket = takeTicket({end: () => this.#tell(false)});

        // The ticket keeps the step alive, so it is held only while something watches.
        const stop = () => {
            if (watchers.delete(watcher) && watchers.size === 0)
                dropTicket(this.#cancelTicket);
        };

        watchers.add(watcher);
        if (!this.invocation.report_cancel(this.#cancelTicket)) {
            stop();
            watcher(false);
        }

        return stop;
    }

    /** @param {boolean} isAnswered */
    #tell(isAnswered) {
        for (const watcher of this.#watchers ?? []) {
            this.#watchers?.delete(watcher);
            try {
                watcher(isAnswered);
            } catch (error) {
                logError(error, 'A listener of onCancel() failed');
            }
        }
    }

    /** Forgets all that belongs to the invocation, which is about to be answered. */
    clear() {
        if (this.#watchers !== null) {
            dropTicket(this.#cancelTicket);
            this.#tell(true);
        }
        this.invocation = this.decision = this.runs = this.violations = this.#watchers = null;
        if (this.origin === null)
            this.request = undefined;
    }
}

/** One invocation of a handler or behavior. */
export class Call {
    #state;

    #requestReplaced = false;

    /** @param {CallState} state */
    constructor(state) {
        this.#state = state;
    }

    get #invocation() {
        if (this.#state.invocation === null)
            throw new TypeError('This call has been answered');

        return this.#state.invocation;
    }

    // A generator that is a behavior runs the rest of the route from its first read.
    get #routeInvocation() {
        return this.#state.origin?.invocation ?? this.#invocation;
    }

    get #live() {
        return this.#invocation.get_call();
    }

    /** @returns {any} the Mediator.Call, or null once it is answered */
    get native() {
        return this.#state.invocation?.get_call() ?? null;
    }

    /** @returns {string} the name of the request's kind */
    get kind() {
        return this.#state.origin?.kind ?? this.#live.get_kind()?.get_name();
    }

    /** @returns {number} which attempt this is, from 1 */
    get attempt() {
        return this.#state.origin?.attempt ?? this.#invocation.get_attempt();
    }

    /** @returns {string | undefined} what strategies partition their state by */
    get key() {
        return this.#state.origin?.key ?? this.#live.get_key() ?? undefined;
    }

    /** @returns {any} the Gio.Cancellable of this attempt */
    get cancellable() {
        return this.#invocation.get_cancellable();
    }

    /** @returns {number} the time left for this attempt, or Infinity */
    get remainingMs() {
        const left = this.#live.get_remaining_ms();

        return left < 0 ? Infinity : left;
    }

    /** @returns {boolean} whether the sender cancelled, or this attempt timed out or lost */
    get cancelled() {
        return this.#live.is_cancelled();
    }

    /** @returns {import('./telemetry.js').TraceHeaders} the headers that continue this attempt's trace */
    get trace() {
        return traceHeaders(this.#live.get_trace());
    }

    /** @returns {Result | undefined} what a recovery step or a fallback is called about */
    get lastOutcome() {
        const outcome = this.#live.get_last_outcome();

        return outcome === null ? undefined : readOutcome(outcome);
    }

    /** @returns {import('./dispatcher.js').Dispatcher} the dispatcher that the request was sent to */
    get dispatcher() {
        const native = this.#state.origin?.dispatcher ?? this.#live.dup_dispatcher();

        if (native === null)
            throw new TypeError('This call has no dispatcher');

        return wrappers.Dispatcher.wrap(native);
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
        this.native?.mark_permanent();
    }

    /** Says that the failure to come left no effect. */
    markSafeToRepeat() {
        this.native?.mark_safe_to_repeat();
    }

    /** @param {number} milliseconds the least time to wait before the answer to come is retried */
    setRetryAfterMs(milliseconds) {
        this.native?.set_retry_after_ms(expectDuration(milliseconds, 'A retry-after hint'));
    }

    /** Says that something was done that cannot be done twice. */
    commit() {
        this.native?.commit();
    }

    /**
     * Starts every idle timeout around this call afresh, and tells the sender if there is an amount.
     *
     * @param {number} [amount] how much is done
     * @param {number} [total] how much there is to do, if that is known
     */
    reportProgress(amount, total) {
        if (amount === undefined)
            this.native?.report_progress();
        else
            this.native?.report_progress_full(expectCount(amount), total === undefined ? -1 : expectCount(total));
    }

    /**
     * Calls `listener` if this attempt is cancelled before it answers, at once if it already is.
     *
     * @param {() => void} listener
     * @returns {() => void} stops listening
     */
    onCancel(listener) {
        expectType(listener, 'function', 'A listener');

        return this.#invocation && this.#state.watch(isAnswered => isAnswered || listener());
    }

    /**
     * Waits on the send's clock, and fails as cancelled as soon as this attempt is cancelled or has answered.
     *
     * @param {number} milliseconds
     * @returns {Promise<void>}
     */
    sleep(milliseconds) {
        const promise = new Promise((resolve, reject) => {
            const invocation = this.#invocation;
            const delay = expectDuration(milliseconds, 'A delay');
            const ticket = takeTicket({
                end() {
                    stop();
                    resolve(undefined);
                },
            });
            const timer = invocation.start_timer(ticket, delay);
            const stop = this.#state.watch(isAnswered => {
                if (isAnswered)
                    ignoreRejection(promise);
                timer.cancel();
                dropTicket(ticket);
                reject(makeCancelled());
            });
        });

        return promise;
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
     * Publishes a notification that inherits what a nested request does.
     *
     * @param {any} kind
     * @param {unknown} [event]
     * @param {SendOptions} [options]
     * @returns {Promise<void>}
     */
    publish(kind, event, options) {
        return this.dispatcher.publish(...this.#nest(kind, event, options));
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
        if (request.length > 0 || this.#requestReplaced)
            this.#routeInvocation.set_request(pack(request.length > 0 ? request[0] : this.#state.request));
        this.#requestReplaced = request.length > 0;
    }

    /**
     * @param {unknown[]} request
     * @param {Send} run
     * @returns {number} the id of the run, or 0 if it has ended
     */
    #startRun(request, run) {
        try {
            this.#passOn(request);

            const id = this.#routeInvocation.next(run.ticket);

            (this.#state.runs ??= []).push(run);

            return id;
        } catch (error) {
            run.fail(error);

            return 0;
        }
    }

    /**
     * For a behavior: runs the rest of the route. Several runs may go at once, and those that
     * are left when the behavior answers are cancelled.
     *
     * @param {...unknown} request another request for this run, if any
     * @returns {Promise<any> & {cancel: () => void}} `cancel()` cancels this run only
     */
    next(...request) {
        const run = new Run(false);
        const id = this.#startRun(request, run);
        const promise = run.finish();

        promise.cancel = () => {
            if (id !== 0 && !run.ended)
                (this.#state.origin?.invocation ?? this.#state.invocation)?.get_call().cancel_run(id);
        };

        return promise;
    }

    /**
     * Blocks as next() waits. In an async send the rest must answer at once.
     *
     * @param {...unknown} request
     * @returns {any}
     */
    nextSync(...request) {
        const run = new Send(true);

        this.#startRun(request, run);

        return run.finish();
    }

    /** @returns {{name: string, run: () => Promise<void>}[]} for a publisher: the subscribers, in order */
    get subscribers() {
        return this.#live.dup_subscribers().map((/** @type {string} */ name, /** @type {number} */ index) => ({
            name,
            run: () => {
                this.#live.select_subscriber(index);
                return this.next();
            },
        }));
    }

    /**
     * For a behavior: once it returns, answers with whatever the rest of the route gives.
     *
     * @param {...unknown} request another request, if any
     */
    proceed(...request) {
        this.#passOn(request);
        this.#decide(invocation => invocation.proceed());
    }

    /**
     * For a behavior: once it returns, answers with a Refused.
     *
     * @param {string} reason a short word from a fixed set, for programs to match
     * @param {string} description a sentence for people
     * @param {number} [retryAfterMs]
     */
    refuse(reason, description, retryAfterMs = 0) {
        const details = [
            expectText(reason, 'A reason'),
            expectText(description, 'A description'),
            expectDuration(retryAfterMs, 'retryAfterMs'),
        ];

        this.#decide(invocation => invocation.refuse(...details));
    }

    /**
     * Once the step returns, answers with an Invalid that has every violation given here.
     *
     * @param {string} field the field that is wrong, or '' for the whole request
     * @param {string} code a short word from a fixed set, for programs to match
     * @param {string} message what is wrong, for people
     */
    addViolation(field, code, message) {
        const violations = this.#state.violations ??= [];

        violations.push(`(${[field, code, message].map(quote)})`);
        this.#decide(invocation =>
            invocation.return_outcome(Native.Outcome.new_invalid(parseVariant('a(sss)', violations))));
    }

    /** @param {(invocation: any) => number} answer */
    #decide(answer) {
        this.#state.decision = this.#invocation && answer;
    }
}
