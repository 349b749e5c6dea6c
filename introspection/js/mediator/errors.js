// SPDX-License-Identifier: LGPL-2.1-or-later

// How outcomes become results and thrown errors, and back.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Native from 'gi://Mediator?version=1.0';

import {cleanText, isInstance} from './checks.js';
import {ExceptionTable} from './classes.js';
import {classifyThrown} from './failures.js';
import {isOurForeign, makeForeign, unpack} from './values.js';

const DOMAIN = Native.error_quark();

const exceptionClasses = new ExceptionTable();

/**
 * GJS cannot subclass GLib.Error. The library's errors stay GLib.Errors, so that C still knows
 * them when a handler passes one on, and these classes only recognise them.
 *
 * @param {string} name
 * @param {number} domain a quark
 * @param {number} [code]
 * @returns {Function}
 */
function errorClass(name, domain, code) {
    const type = class {
        constructor() {
            throw new TypeError(`Only the library makes a Mediator.${name}`);
        }

        /** @param {any} error */
        static [Symbol.hasInstance](error) {
            return isInstance(error, GLib.Error) && error.domain === domain &&
                (code === undefined || error.code === code);
        }
    };

    return Object.defineProperty(type, 'name', {value: name});
}

/** A behavior said no: has `reason`, `retryAfterMs`, `handlerRan` and `cause`. */
export const Refused = errorClass('Refused', DOMAIN, Native.Error.REFUSED);

/** A strategy of a bare pipeline said no: has what a Refused has. */
export const Rejected = errorClass('Rejected', Native.rejection_quark());

/** Validation failed: has `violations`. */
export const Invalid = errorClass('Invalid', DOMAIN, Native.Error.INVALID);

/** Several subscribers failed: has `errors`. */
export const Aggregate = errorClass('Aggregate', DOMAIN, Native.Error.AGGREGATE);

/** A name, setting or policy cannot be used. */
export const BadSetting = errorClass('BadSetting', DOMAIN, Native.Error.BAD_SETTING);

/**
 * @param {number} code a Mediator.Error
 * @param {string} message
 * @returns {any} a GLib.Error
 */
export function makeError(code, message) {
    return GLib.Error.new_literal(DOMAIN, code, cleanText(message));
}

/** @returns {any} a GLib.Error */
export function makeCancelled() {
    return new Gio.IOErrorEnum({code: Gio.IOErrorEnum.CANCELLED, message: 'Operation was cancelled'});
}

/**
 * @param {any} error a GLib.Error
 * @param {number} retryAfterMs the hint of its outcome
 * @returns {any} `error`, with the details that the library keeps in it
 */
export function addDetails(error, retryAfterMs) {
    const reason = Native.error_get_reason(error);

    if (reason !== null) {
        const cause = Native.error_get_cause(error);

        error.reason = reason;
        error.retryAfterMs = retryAfterMs || undefined;
        error.handlerRan = Native.error_get_handler_ran(error);
        error.cause = cause === null ? undefined : readOutcome(cause).error;
    } else if (isInstance(error, Aggregate)) {
        error.errors = Array.from({length: Native.error_count_failures(error)},
            (_, index) => readOutcome(Native.error_get_failure(error, index)).error);
    } else if (isInstance(error, Invalid)) {
        error.violations = Native.error_get_violations(error)?.deepUnpack().map(
            (/** @type {string[]} */ [field, code, message]) => ({field, code, message})) ?? [];
    }

    return error;
}

/**
 * @typedef {object} Result
 * @property {boolean} ok whether it is a success
 * @property {any} [value] the value of a success
 * @property {any} [error] what a failure throws
 */

/**
 * @param {any} outcome a Mediator.Outcome
 * @returns {Result}
 */
export function readOutcome(outcome) {
    // In this order a success takes one call into C, and an exception makes no GLib.Error, which is slow.
    const value = outcome.get_value();
    if (value !== null)
        return {ok: true, value: unpack(value)};

    const exception = outcome.get_exception();
    if (isOurForeign(exception))
        return {ok: false, error: unpack(exception)};

    const error = outcome.get_error();
    if (error === null)
        return {ok: true, value: undefined};

    return {ok: false, error: addDetails(error, outcome.get_retry_after_ms())};
}

/**
 * @param {unknown} thrown
 * @returns {string}
 */
export function describeThrown(thrown) {
    try {
        return cleanText(String(thrown));
    } catch {
        return 'A JavaScript value was thrown';
    }
}

/**
 * @param {unknown} thrown anything but a GLib.Error, which C classes by itself
 * @returns {{foreign: any, retryAfterMs: number}} its stand-in, and the wait that it asks for
 */
export function packException(thrown) {
    const foreign = makeForeign(thrown, exceptionClasses);
    const {failureClass, status, retryAfterMs} = classifyThrown(thrown);

    foreign.set_failure(failureClass, status);

    return {foreign, retryAfterMs};
}

/**
 * @param {unknown} thrown
 * @returns {any} a Mediator.Outcome
 */
export function makeFailure(thrown) {
    const [error, foreign] = isInstance(thrown, GLib.Error)
        ? [thrown, makeForeign(thrown)]
        : [makeError(Native.Error.EXCEPTION, describeThrown(thrown)), packException(thrown).foreign];

    return Native.Outcome.new_for_error(error, foreign, Native.OutcomeFlags.NONE);
}
