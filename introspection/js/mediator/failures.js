// SPDX-License-Identifier: LGPL-2.1-or-later

// Whose fault an exception is, which decides whether it is repeated and held against a circuit.

import GLib from 'gi://GLib';
import Native from 'gi://Mediator?version=1.0';

import {cleanText} from './checks.js';

const {PERMANENT, UNKNOWN} = Native.FailureClass;

const PROGRAMMING_ERRORS = [TypeError, ReferenceError, RangeError, SyntaxError];

// Causes and members may form a cycle.
const MAX_ERRORS_EXAMINED = 1000;
const MAX_CAUSE_DEPTH = 32;

/**
 * @typedef {object} Failure
 * @property {number} failureClass a Mediator.FailureClass
 * @property {number} status of HTTP, or 0
 * @property {number} retryAfterMs 0 if unknown
 */

/** @type {Failure} */
const UNKNOWN_FAILURE = {failureClass: UNKNOWN, status: 0, retryAfterMs: 0};

/**
 * @param {any} error
 * @returns {number} the HTTP status of an error that it or its response carries, or 0
 */
function findStatus(error) {
    const {response} = error;

    return [error.status, error.statusCode, response?.status, response?.statusCode]
        .find(status => Number.isInteger(status) && status >= 400 && status <= 599) ?? 0;
}

/**
 * @param {any} headers a plain object, or one with `get()` or libsoup's `get_one()`
 * @param {string} name in lower case
 * @returns {string}
 */
function findHeader(headers, name) {
    const get = headers?.get_one ?? headers?.get;
    const value = typeof get === 'function'
        ? get.call(headers, name)
        : Object.entries(headers ?? {}).find(([key]) => key.toLowerCase() === name)?.[1];

    return cleanText(String(value ?? '').trim());
}

/**
 * @param {any} error
 * @returns {number} what its Retry-After header asks for, in milliseconds, or 0
 */
function readRetryAfter(error) {
    const {response} = error;
    const headers = error.headers ?? response?.headers ?? response?.responseHeaders;

    return Native.parse_retry_after(findHeader(headers, 'retry-after'), findHeader(headers, 'date'), Date.now() * 1000);
}

/**
 * @param {Failure[]} members
 * @returns {Failure} what they have in common, with the longest wait
 */
function combineFailures(members) {
    const common = (/** @type {number[]} */ all, /** @type {number} */ otherwise) =>
        new Set(all).size === 1 ? all[0] : otherwise;

    return {
        failureClass: common(members.map(({failureClass}) => failureClass), UNKNOWN),
        status: common(members.map(({status}) => status), 0),
        retryAfterMs: members.reduce((longest, {retryAfterMs}) => Math.max(longest, retryAfterMs), 0),
    };
}

/**
 * @param {any} error
 * @param {number} depth
 * @param {{left: number}} budget
 * @returns {Failure}
 */
function examine(error, depth, budget) {
    if (typeof error !== 'object' || error === null || depth > MAX_CAUSE_DEPTH || budget.left-- <= 0)
        return UNKNOWN_FAILURE;

    if (error instanceof GLib.Error) {
        const outcome = Native.Outcome.new_for_error(error, null, Native.OutcomeFlags.NONE);

        return {failureClass: Native.failure_classify(outcome), status: 0, retryAfterMs: outcome.get_retry_after_ms()};
    }

    const status = findStatus(error);

    if (status !== 0)
        return {failureClass: Native.failure_classify_http_status(status), status, retryAfterMs: readRetryAfter(error)};
    if (PROGRAMMING_ERRORS.some(type => error instanceof type))
        return {...UNKNOWN_FAILURE, failureClass: PERMANENT};
    if (error instanceof AggregateError && error.errors.length > 0)
        return combineFailures(error.errors.map(member => examine(member, depth + 1, budget)));

    return examine(error.cause, depth + 1, budget);
}

/**
 * @param {unknown} thrown
 * @returns {Failure}
 */
export function classifyThrown(thrown) {
    try {
        return examine(thrown, 0, {left: MAX_ERRORS_EXAMINED});
    } catch {
        // One of its getters threw.
        return UNKNOWN_FAILURE;
    }
}
