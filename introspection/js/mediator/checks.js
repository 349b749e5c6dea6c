// SPDX-License-Identifier: LGPL-2.1-or-later

// Checks of what callers pass in, and tests of what sort a value is.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

/** What a C string cannot hold: NUL, and half a surrogate pair. */
export const NOT_TEXT = /[\0\p{Surrogate}]/u;

/**
 * Makes any string one that C can hold.
 *
 * @param {string} text
 * @returns {string}
 */
export function cleanText(text) {
    return NOT_TEXT.test(text) ? text.replace(new RegExp(NOT_TEXT, 'gu'), '\uFFFD') : text;
}

/**
 * Checks a name, which C would otherwise cut short without a word.
 *
 * @param {unknown} text
 * @param {string} what
 * @returns {string}
 */
export function expectText(text, what) {
    if (typeof text !== 'string' || NOT_TEXT.test(text))
        throw new TypeError(`${what} must be a string of whole characters with no NUL`);

    return text;
}

/**
 * @template T
 * @param {T} value
 * @param {string} type as `typeof` gives it
 * @param {string} what
 * @returns {T}
 */
export function expectType(value, type, what) {
    if (typeof value !== type || Number.isNaN(value))
        throw new TypeError(`${what} must be a ${type}`);

    return value;
}

/**
 * Checks a duration, which GJS would otherwise wrap round at 32 bits.
 *
 * @param {unknown} milliseconds
 * @param {string} what
 * @returns {number}
 */
export function expectDuration(milliseconds, what) {
    if (typeof milliseconds !== 'number' || !(milliseconds >= 0))
        throw new TypeError(`${what} must be a number of milliseconds, 0 or more`);

    return Math.min(Math.ceil(milliseconds), GLib.MAXINT32);
}

/**
 * @param {unknown} value
 * @param {string} what
 * @returns {number}
 */
export function expectInteger(value, what) {
    if (typeof value !== 'number' || value !== (value | 0))
        throw new TypeError(`${what} must be a whole number within 32 bits`);

    return value;
}

/**
 * @param {string} name
 * @returns {string} as GObject writes the member of an enum
 */
function toNick(name) {
    return name.toLowerCase().replaceAll('_', '-');
}

/**
 * @param {any} value a member of an enum, or its nick
 * @param {Record<string, unknown>} members
 * @param {string} what
 * @returns {number}
 */
export function expectMember(value, members, what) {
    const names = Object.keys(members).filter(name => typeof members[name] === 'number');
    const found = names.find(name => value === toNick(name) || value === members[name]);

    if (found === undefined)
        throw new TypeError(`${what} must be one of ${names.map(toNick).join(', ')}`);

    return Number(members[found]);
}

/**
 * Throws for the first of `rest`, which is what was left of some options.
 *
 * @param {object} rest
 */
export function expectNoMore(rest) {
    for (const name in rest)
        throw new TypeError(`There is no option “${name}”`);
}

/**
 * @param {any} cancellable
 * @returns {any}
 */
export function expectCancellable(cancellable) {
    if (cancellable !== null && !(cancellable instanceof Gio.Cancellable))
        throw new TypeError('cancellable must be a Gio.Cancellable');

    return cancellable;
}

/**
 * @param {any} func
 * @returns {boolean}
 */
export function isAsyncFunction(func) {
    return func[Symbol.toStringTag]?.startsWith('Async') ?? false;
}

/**
 * @param {any} value
 * @returns {boolean} whether it is what a generator function gives
 */
export function isGenerator(value) {
    return typeof value?.next === 'function' && /^(Async)?Generator$/.test(value[Symbol.toStringTag]);
}

/**
 * @param {any} object
 * @returns {boolean} whether its class is written in JavaScript
 */
export function isScripted(object) {
    return String(object.constructor).startsWith('class');
}

/**
 * @param {any} value
 * @returns {value is PromiseLike<unknown>}
 */
export function isThenable(value) {
    return typeof value?.then === 'function';
}

/**
 * @param {unknown} value
 * @param {any} type
 * @returns {boolean}
 */
export function isInstance(value, type) {
    try {
        return value instanceof type;
    } catch {
        // A revoked proxy throws when asked for its prototype.
        return false;
    }
}
