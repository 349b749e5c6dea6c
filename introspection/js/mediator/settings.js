// SPDX-License-Identifier: LGPL-2.1-or-later

// Builds strategies from plain settings, through their GParamSpecs.

import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Native from 'gi://Mediator?version=1.0';

import {toStep} from './call.js';
import {describeThrown, makeError, makeFailure, readOutcome} from './errors.js';
import {cleanText, expectFunction, expectText, isThenable, pack} from './values.js';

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

    return Native.Decider.new(Native.RunFlags.THIS_THREAD, decide);
}

/**
 * Makes a Mediator.Predicate of: one already; a function of an attempt; a class of errors;
 * a GError domain, or `{domain, code}`; `{reason}`; `'default'`, `'transient'` or `'any-error'`;
 * or an array of these, which matches what any does.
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
        return Native.Predicate.new_for_exception(cleanText(test.name));
    if (test?.prototype instanceof GLib.Error)
        return predicate({domain: test});
    if (typeof test === 'function' && Object.hasOwn(test, Symbol.hasInstance))
        return predicate((/** @type {Attempt} */ {error}) => error instanceof test);
    if (typeof test === 'function')
        return Native.Predicate.new_for_decider(makeDecider(test, Boolean));
    if (test?.reason !== undefined)
        return Native.Predicate.new_for_reason(expectText(test.reason, 'A reason'));
    if (test?.domain !== undefined)
        return Native.Predicate.new_for_error(test.domain.valueOf(), test.code ?? Native.ANY_CODE);

    throw new TypeError('it must be a function, a class of errors or another kind of predicate');
}

/**
 * @param {unknown} value
 * @returns {number}
 */
function toInteger(value) {
    if (value === Infinity || value === 'unlimited' || value === 'off')
        return Native.UNLIMITED;
    if (typeof value !== 'number' || value !== (value | 0))
        throw new TypeError('it must be a whole number within 32 bits, or Infinity');

    return value;
}

/**
 * @param {any} value
 * @param {any} type
 * @returns {number}
 */
function toEnum(value, type) {
    const members = Object.entries(Native[type.name.replace(/^Mediator/, '')] ?? {})
        .filter(([, number]) => typeof number === 'number')
        .map(([name, number]) => ({nick: name.toLowerCase().replaceAll('_', '-'), number}));
    const member = members.find(({nick, number}) => value === nick || value === number);

    // A plugin's enum is not in the namespace, and takes numbers only.
    if (members.length === 0)
        return toInteger(value);
    if (member === undefined)
        throw new TypeError(`it must be one of ${members.map(({nick}) => nick).join(', ')}`);

    return member.number;
}

/**
 * @param {any} value
 * @param {string} type
 * @returns {any}
 */
function expectType(value, type) {
    if (typeof value !== type || Number.isNaN(value))
        throw new TypeError(`it must be a ${type}`);

    return value;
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
    if (type === Native.Decider.$gtype && typeof value === 'function')
        return makeDecider(value, decision => expectType(decision, 'number'));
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
        return Math.max(-Number.MAX_VALUE, Math.min(expectType(value, 'number'), Number.MAX_VALUE));
    case GObject.TYPE_BOOLEAN:
        return expectType(value, 'boolean');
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
 * Makes an object from settings, or throws a BadSetting that names each one that is wrong.
 *
 * @param {any} type a GObject class
 * @param {Record<string, any>} settings
 * @returns {any}
 */
export function construct(type, settings) {
    /** @type {Map<string, any>} */
    const pspecs = new Map(GObject.Object.list_properties.call(type)
        .filter((/** @type {any} */ pspec) => pspec.flags & GObject.ParamFlags.WRITABLE)
        .map((/** @type {any} */ pspec) => [camelCase(pspec.name), pspec]));
    /** @type {Record<string, any>} */
    const properties = {};
    const problems = [];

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

    const object = new type(properties);

    if (object instanceof Native.Strategy) {
        for (const [name, complaint] of Object.entries(object.find_problems().deepUnpack()))
            problems.push(`${camelCase(name)}: it ${complaint}`);
    }
    if (problems.length > 0)
        throw makeError(Native.Error.BAD_SETTING, `Bad settings for ${type.$gtype.name}:\n${problems.join('\n')}`);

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

/**
 * @typedef {object} StrategyEvent
 * @property {string} name such as `retry`
 * @property {string | null} source the name of the strategy
 * @property {string | null} policy
 * @property {string | null} kind
 * @property {string | null} key
 * @property {string | null} detail
 * @property {number} attempt
 * @property {number} delayMs
 * @property {import('./errors.js').Result} [outcome]
 */

/**
 * Calls `listener` with each event of a strategy.
 *
 * @param {any} strategy
 * @param {(event: StrategyEvent) => void} listener
 * @returns {() => void} stops listening
 */
export function listen(strategy, listener) {
    expectFunction(listener, 'A listener');

    let id = strategy.connect('event', (/** @type {any} */ _, /** @type {any} */ event) => {
        const outcome = event.get_outcome();

        listener({
            name: event.get_name(),
            source: event.get_source(),
            policy: event.get_policy(),
            kind: event.get_kind(),
            key: event.get_key(),
            detail: event.get_detail(),
            attempt: event.get_attempt(),
            delayMs: event.get_delay_ms(),
            outcome: outcome === null ? undefined : readOutcome(outcome),
        });
    });

    return () => {
        if (id !== 0)
            strategy.disconnect(id);
        id = 0;
    };
}
