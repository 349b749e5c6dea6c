// SPDX-License-Identifier: LGPL-2.1-or-later

// Runs functions as handlers and behaviors: return, throw, await and yield become answers.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Native from 'gi://Mediator?version=1.0';

import {Glue} from './bridge.js';
import {Call, CallState} from './call.js';
import {cleanText, expectType, isAsyncFunction, isGenerator, isInstance, isScripted, isThenable} from './checks.js';
import {describeThrown, makeFailure, packException} from './errors.js';
import {settlingLast} from './send.js';
import {makeForeign, pack, recycle, recycleException, toStandIn, unpack, wrappers} from './values.js';

/**
 * @typedef {import('./call.js').Step} Step
 */

/** @type {any[]} the invocations that have no call, in the slots that C knows them by */
const spareInvocations = [];

/** The key under which the promise of a drain has its Mediator.Dispatcher. */
export const DRAINS = Symbol('drains');

/**
 * @param {any} invocation
 * @param {number} slot what its answer returned
 */
function keepSpare(invocation, slot) {
    if (slot >= 0)
        spareInvocations[slot] = invocation;
}

/**
 * @param {any} invocation
 * @param {unknown} thrown
 */
function returnThrown(invocation, thrown) {
    if (isInstance(thrown, GLib.Error)) {
        keepSpare(invocation, invocation.return_outcome(makeFailure(thrown)));
        return;
    }

    const {foreign, retryAfterMs} = packException(thrown);

    keepSpare(invocation, invocation.return_exception(foreign, describeThrown(thrown), retryAfterMs));
    recycleException(foreign);
}

/**
 * @param {IteratorResult<unknown>} result
 * @returns {any} the answer of a producer, for which null is the end
 */
function packItem({done, value}) {
    return done ? null : pack(value) ?? makeForeign(value);
}

/**
 * @param {CallState} state
 * @param {Call} call
 * @param {any} generator
 */
function returnStream(state, call, generator) {
    const {invocation} = state;
    const {kind, attempt, key} = call;
    const isAsync = Symbol.asyncIterator in generator;
    const resume = (/** @type {string} */ method, /** @type {(result: any) => unknown} */ convert) =>
        makeStep('generator', isAsync, () => generator[method](), {state, call, convert});

    state.origin = {invocation, kind, attempt, key, dispatcher: call.native.dup_dispatcher()};
    state.clear();
    invocation.return_stream(resume('next', packItem), resume('return', () => null));
}

/**
 * @param {CallState} state
 * @param {boolean} ok
 * @param {unknown} result
 * @returns {import('./send.js').Send | undefined} the latest run of the rest of the route that ended with just that
 */
function findRun({origin, runs}, ok, result) {
    return origin === null && runs !== null
        ? runs.filter(run => run.ended && run.ok === ok && Object.is(run.result, result)).pop()
        : undefined;
}

/**
 * @param {CallState} state
 * @param {Call} call
 * @param {boolean} ok
 * @param {any} result the value, or what was thrown
 * @param {(result: any) => unknown} [convert] packs the value, for a step that is a read
 */
function answer(state, call, ok, result, convert) {
    const {invocation} = state;
    const decision = ok ? state.decision : null;
    const run = findRun(state, ok, result);
    let packed = null;

    try {
        if (ok && decision === null && run === undefined) {
            if (convert === undefined && isGenerator(result)) {
                returnStream(state, call, result);
                return;
            }
            packed = convert ? convert(result) : result instanceof wrappers.Stream ? result.native : pack(result);
        }
    } catch (error) {
        answer(state, call, false, error);
        return;
    }

    // The state is cleared first, because answering may begin a generator's next read, which uses it again.
    state.clear();

    if (decision !== null) {
        keepSpare(invocation, decision(invocation));
    } else if (run !== undefined) {
        // What the rest of the route gave goes on as it came, with all that C knows about it.
        keepSpare(invocation, invocation.return_run(run.ticket));
        recycle(run.packed);
    } else if (ok) {
        const standIn = toStandIn(packed);

        keepSpare(invocation, invocation.return_value(standIn, standIn ? 0 : packed));
        recycle(packed);
    } else {
        returnThrown(invocation, result);
    }
}

/**
 * A drain waits for every step of its dispatcher, so one whose answer is that drain would never end.
 *
 * @param {any} promise what a step has returned
 * @param {Call} call
 */
function expectNoOwnDrain(promise, call) {
    if (promise[DRAINS] !== undefined && promise[DRAINS] === call.native.dup_dispatcher()) {
        throw new Gio.IOErrorEnum({
            code: Gio.IOErrorEnum.WOULD_BLOCK,
            message: 'A step cannot return drain(), which waits for that step; start it without returning it',
        });
    }
}

/**
 * Makes a handler or behavior that is run, cancelled and freed only on this thread.
 *
 * @param {unknown} name
 * @param {boolean} isAsync whether it is known to answer later
 * @param {Step} step
 * @param {{state: CallState, call: Call, convert: (result: any) => unknown}} [generator] what each read of a
 *   generator shares with the step that made it
 * @returns {any} a Mediator.Callback
 */
export function makeStep(name, isAsync, step, generator) {
    const convert = generator?.convert;

    const enter = (/** @type {any} */ invocation, /** @type {unknown} */ packed) => {
        const state = generator?.state ?? new CallState();
        const call = generator?.call ?? new Call(state);
        const isSlot = typeof invocation === 'number';

        state.invocation = isSlot ? spareInvocations[invocation] : invocation;
        if (isSlot)
            spareInvocations[invocation] = null;

        let ok = true;
        let result;

        try {
            if (generator === undefined)
                state.request = unpack(packed === undefined ? call.native.get_request() : packed);

            result = step(state.request, call);
            if (isThenable(result)) {
                expectNoOwnDrain(result, call);
                Promise.resolve(result).then(
                    settlingLast(value => answer(state, call, true, value, convert)),
                    error => answer(state, call, false, error));

                return true;
            }
        } catch (error) {
            ok = false;
            result = error;
        }
        answer(state, call, ok, result, convert);

        return true;
    };

    return Glue.make_step(typeof name === 'string' && name !== '' ? cleanText(name) : null, isAsync, enter);
}

/**
 * Makes a hook that is called with the response or the error before the request and the call.
 *
 * @param {(result: any, request: any, call: Call) => unknown} hook
 * @returns {any} a Mediator.Callback
 */
export function makeOutcomeHook(hook) {
    return makeStep(expectType(hook, 'function', 'A hook').name, isAsyncFunction(hook), (request, call) => {
        const {ok, value, error} = /** @type {import('./errors.js').Result} */ (call.lastOutcome);

        return hook(ok ? value : error, request, call);
    });
}

/**
 * @param {any} func
 * @returns {boolean} whether it is a class, of GObject's or of JavaScript's own
 */
function isClass(func) {
    return '$gtype' in func || /^class[\s{]/.test(Function.prototype.toString.call(func));
}

/**
 * @param {any} step a function, a pipeline, or an object that implements `type`
 * @param {any} type Mediator.Handler or Mediator.Behavior
 * @returns {any} an object that implements `type`
 */
export function toStep(step, type) {
    if (typeof step === 'function' && isClass(step))
        throw new TypeError(`Expected an instance of ${step.name}, not the class; is “new” missing?`);
    if (typeof step === 'function')
        return makeStep(step.name, isAsyncFunction(step), step);

    const native = step?.native ?? step;
    const isHandler = type === Native.Handler;

    if (!(native instanceof type))
        throw new TypeError(`Expected a function or a Mediator.${isHandler ? 'Handler' : 'Behavior'}`);

    // A class written in JavaScript must not be called on another thread either.
    if (!isScripted(native))
        return native;

    return isHandler
        ? Native.Callback.new_for_handler(native, Native.RunFlags.THIS_THREAD)
        : Native.Callback.new_for_behavior(native, Native.RunFlags.THIS_THREAD);
}
