// SPDX-License-Identifier: LGPL-2.1-or-later

// Makes handlers and behaviors of whatever may stand for one.

import Native from 'gi://Mediator?version=1.0';
import Glue from 'gi://MediatorGjs?version=1.0';

import {enter} from './call.js';
import {cleanText, expectFunction, isAsyncFunction, isScripted} from './values.js';

/**
 * @typedef {import('./call.js').Step} Step
 */

/**
 * Makes a handler or behavior that is run, cancelled and freed only on this thread.
 *
 * @param {Step} step
 * @param {unknown} name
 * @param {boolean} isAsync whether it is known to answer later
 * @param {import('./call.js').Call} [call] the Call that it always gets, if not a new one
 * @returns {any} a Mediator.Callback
 */
export function makeCallback(step, name, isAsync, call) {
    const label = typeof name === 'string' && name !== '' ? cleanText(name) : null;

    return Glue.make_step(label, isAsync, () => enter(step, call));
}

/**
 * Makes a hook that is called with the response or the error before the request and the call.
 *
 * @param {(result: any, request: any, call: import('./call.js').Call) => unknown} hook
 * @returns {any} a Mediator.Callback
 */
export function makeOutcomeHook(hook) {
    return makeCallback((request, call) => {
        const {ok, value, error} = /** @type {import('./errors.js').Result} */ (call.lastOutcome);

        return hook(ok ? value : error, request, call);
    }, expectFunction(hook, 'A hook').name, isAsyncFunction(hook));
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
        return makeCallback(step, step.name, isAsyncFunction(step));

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
