// SPDX-License-Identifier: LGPL-2.1-or-later

// Events, spans and traces as plain objects.

import Native from 'gi://Mediator?version=1.0';

import {expectType, isScripted} from './checks.js';
import {readOutcome} from './errors.js';
import {makeForeign, unpack} from './values.js';

/**
 * @typedef {{traceparent?: string, tracestate?: string}} TraceHeaders
 */

/**
 * @param {any} trace a Mediator.Trace, or null
 * @returns {TraceHeaders}
 */
export function traceHeaders(trace) {
    const tracestate = trace?.get_tracestate();

    return {...trace && {traceparent: trace.dup_traceparent()}, ...tracestate && {tracestate}};
}

/** @param {any} event a Mediator.Event */
function readEvent(event) {
    const outcome = event.get_outcome();

    return {
        name: event.get_name(),
        source: event.get_source(),
        policy: event.get_policy(),
        kind: event.get_kind(),
        key: event.get_key(),
        detail: event.get_detail(),
        attempt: event.get_attempt(),
        delayMs: event.get_delay_ms(),
        outcome: outcome === null ? undefined : readOutcome(outcome),
    };
}

/** @param {any} span a Mediator.Span */
function readSpan(span) {
    const trace = span.get_trace();

    return {
        traceId: trace.get_trace_id(),
        spanId: trace.get_span_id(),
        parentId: span.get_parent_id(),
        kind: span.get_kind(),
        attempt: span.get_attempt(),
        attempts: span.count_attempts(),
        startMs: span.get_start_time() / 1000,
        endMs: span.get_end_time() / 1000,
        outcome: span.get_outcome(),
        errorType: span.get_error_type(),
        events: Array.from({length: span.count_events()},
            (_, index) => ({...readEvent(span.get_event(index)), timeMs: span.get_event_time(index) / 1000})),
    };
}

/**
 * @param {any} observer the stand-in of a function, from toObserver()
 * @param {any} span a Mediator.Span
 */
export function hearSpan(observer, span) {
    try {
        unpack(observer)(span);
    } catch (error) {
        logError(error, 'An observer failed');
    }

    return true;
}

/**
 * @param {any} observer a function of a span, or a Mediator.Observer
 * @returns {any} a Mediator.Observer that calls JavaScript only on this thread
 */
export function toObserver(observer) {
    if (typeof observer === 'function')
        return makeForeign((/** @type {any} */ span) => observer(readSpan(span)));
    if (!(observer instanceof Native.Observer))
        throw new TypeError('it must be a function or a Mediator.Observer');

    return isScripted(observer) ? makeForeign((/** @type {any} */ span) => observer.vfunc_span_ended(span)) : observer;
}

/**
 * Calls `listener` with each event of a strategy.
 *
 * @param {any} strategy
 * @param {(event: ReturnType<typeof readEvent>) => void} listener
 * @returns {() => void} stops listening
 */
export function listen(strategy, listener) {
    expectType(listener, 'function', 'A listener');

    let id = strategy.connect('event', (/** @type {any} */ _, /** @type {any} */ event) => listener(readEvent(event)));

    return () => {
        if (id !== 0)
            strategy.disconnect(id);
        id = 0;
    };
}
