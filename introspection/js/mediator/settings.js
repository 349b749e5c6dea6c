// SPDX-License-Identifier: LGPL-2.1-or-later

// Builds strategies from plain settings, through their GParamSpecs.

import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Native from 'gi://Mediator?version=1.0';

import {Glue} from './bridge.js';
import {expectInteger, expectMember, expectText, expectType, isThenable} from './checks.js';
import {identifyObject} from './classes.js';
import {describeThrown, makeError, makeFailure, readOutcome} from './errors.js';
import {toStep} from './step.js';
import {toObserver} from './telemetry.js';
import {pack} from './values.js';

/**
 * @typedef {import('./errors.js').Result & {attempt: number}} Attempt
 */

/**
 * @param {(attempt: Attempt) => unknown} func
 * @param {(decision: any) => unknown} convert
 * @returns {any} a Mediator.Decider
 */
function makeDecider(func, convert) {
    const decide = (/** @type {any} */ outcome, /** @type {number} */ attempt) => {
        try {
            const decision = func({...readOutcome(outcome), attempt});

            if (isThenable(decision))
                throw new TypeError('The callback of a strategy must decide at once, not with a promise');

            return Native.Outcome.new_for_value(pack(convert(decision)));
        } catch (error) {
            return makeFailure(error);
        }
    };

    return Glue.make_decider(decide);
}

/**
 * @param {any} status one, or the first and the last
 * @returns {[number, number]}
 */
function expectStatuses(status) {
    const [first, last] = (Array.isArray(status) ? status : [status, status]).map(one => expectInteger(one, 'status'));

    if (!(first >= 100 && first <= last && last <= 599))
        throw new TypeError('status must be from 100 to 599, or a first and a last such number');

    return [first, last];
}

/**
 * Makes a Mediator.Predicate of: one already; a function of an attempt; a class of errors;
 * a GError domain, or `{domain, code}`; `{reason}`; `{status}`, of HTTP, or `{status: [first, last]}`;
 * `'default'`, `'transient'` or `'any-error'`; or an array of these, which matches what any does.
 *
 * @param {any} test
 * @returns {any}
 */
export function predicate(test) {
    if (test instanceof Native.Predicate)
        return test;
    if (Array.isArray(test) && test.length > 0)
        return test.map(predicate).reduce((first, second) => first.or(second));
    if (['default', 'transient', 'any-error'].includes(test))
        return Native.Predicate[`new_for_${test.replace('-', '_')}`]();
    if (test === Error || test?.prototype instanceof Error)
        return Native.Predicate.new_for_exception(identifyObject(test.prototype));
    if (test?.prototype instanceof GLib.Error)
        return predicate({domain: test});
    if (typeof test === 'function' && Object.hasOwn(test, Symbol.hasInstance))
        return predicate((/** @type {Attempt} */ {error}) => error instanceof test);
    if (typeof test === 'function')
        return Native.Predicate.new_for_decider(makeDecider(test, Boolean));
    if (test?.reason !== undefined)
        return Native.Predicate.new_for_reason(expectText(test.reason, 'A reason'));
    if (test?.status !== undefined)
        return Native.Predicate.new_for_status(...expectStatuses(test.status));
    if (test?.domain !== undefined)
        return Native.Predicate.new_for_error(test.domain.valueOf(), test.code ?? Native.ANY_CODE);

    throw new TypeError('it must be a function, a class of errors or another kind of predicate');
}

/**
 * @param {unknown} value
 * @returns {number}
 */
function toInteger(value) {
    if (value === 'automatic')
        return Native.AUTOMATIC;

    return value === Infinity || value === 'unlimited' || value === 'off'
        ? Native.UNLIMITED
        : expectInteger(value, 'it');
}

/**
 * @param {any} value
 * @param {any} type
 * @returns {number}
 */
function toEnum(value, type) {
    const members = Native[type.name.replace(/^Mediator/, '')];

    // A plugin's enum is not in the namespace, and takes numbers only.
    return members === undefined ? expectInteger(value, 'it') : expectMember(value, members, 'it');
}

/**
 * @param {any} value
 * @param {any} type a GType
 * @returns {any}
 */
function toObject(value, type) {
    if (type === Native.Predicate.$gtype)
        return predicate(value);
    if (type === Native.Handler.$gtype)
        return toStep(value, Native.Handler);
    if (type === Native.Observer.$gtype)
        return toObserver(value);
    if (type === Native.Decider.$gtype && typeof value === 'function')
        return makeDecider(value, decision => expectType(decision, 'number', 'The delay that a callback gives'));
    if (!(value instanceof GObject.Object) || !GObject.type_is_a(value.constructor.$gtype, type))
        throw new TypeError(`it must be a ${type.name}`);

    return value;
}

/**
 * @param {any} value
 * @param {any} type a GType
 * @returns {any}
 */
function toSetting(value, type) {
    switch (GObject.type_fundamental(type)) {
    case GObject.TYPE_INT:
        return toInteger(value);
    case GObject.TYPE_DOUBLE:
        return value === Infinity ? Native.UNLIMITED : Math.max(-Number.MAX_VALUE, expectType(value, 'number', 'it'));
    case GObject.TYPE_BOOLEAN:
        return expectType(value, 'boolean', 'it');
    case GObject.TYPE_STRING:
        return expectText(value, 'it');
    case GObject.TYPE_ENUM:
        return toEnum(value, type);
    case GObject.TYPE_OBJECT:
    case GObject.TYPE_INTERFACE:
        return toObject(value, type);
    default:
        return type === GObject.Value.$gtype ? pack(value) : value;
    }
}

/**
 * @param {string} property
 * @returns {string}
 */
function camelCase(property) {
    return property.replace(/[-_](.)/g, (_, letter) => letter.toUpperCase());
}

/**
 * @param {any} type a GObject class
 * @param {Record<string, any>} settings
 * @param {string[]} problems gets a line for each setting that is wrong
 * @returns {Record<string, any>} the properties that the others stand for
 */
export function toProperties(type, settings, problems) {
    /** @type {Map<string, any>} */
    const pspecs = new Map(GObject.Object.list_properties.call(type)
        .filter((/** @type {any} */ pspec) => pspec.flags & GObject.ParamFlags.WRITABLE)
        .map((/** @type {any} */ pspec) => [camelCase(pspec.name), pspec]));
    /** @type {Record<string, any>} */
    const properties = {};

    if (typeof settings !== 'object' || settings === null)
        throw new TypeError('Settings must be an object');

    for (const [name, value] of Object.entries(settings)) {
        const pspec = pspecs.get(camelCase(name));

        try {
            if (pspec === undefined)
                throw new TypeError(`it is none of ${[...pspecs.keys()].join(', ')}`);
            if (value !== undefined)
                properties[pspec.name] = toSetting(value, pspec.value_type);
        } catch (error) {
            problems.push(`${name}: ${error instanceof Error ? error.message : describeThrown(error)}`);
        }
    }

    return properties;
}

/**
 * @param {string[]} problems
 * @param {string} what
 */
export function expectNoProblems(problems, what) {
    if (problems.length > 0)
        throw makeError(Native.Error.BAD_SETTING, `Bad settings for ${what}:\n${problems.join('\n')}`);
}

/**
 * Makes an object from settings, or throws a BadSetting that names each one that is wrong.
 *
 * @param {any} type a GObject class
 * @param {Record<string, any>} settings
 * @returns {any}
 */
export function construct(type, settings) {
    /** @type {string[]} */
    const problems = [];
    const object = new type(toProperties(type, settings, problems));

    if (object instanceof Native.Strategy) {
        for (const [name, complaint] of Object.entries(object.find_problems().deepUnpack()))
            problems.push(`${camelCase(name)}: it ${complaint}`);
    }
    expectNoProblems(problems, type.$gtype.name);

    return object;
}

/**
 * Gives a constructor that takes plain settings and checks them. What it makes are instances of
 * `type` itself, so their properties and signals work as those of any GObject.
 *
 * @param {any} type the class of a strategy, such as one from a plugin
 * @returns {new (settings?: Record<string, any>) => any}
 */
export function strategyClass(type) {
    return new Proxy(type, {construct: (_, [settings = {}]) => construct(type, settings)});
}
