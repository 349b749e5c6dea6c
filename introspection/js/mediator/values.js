// SPDX-License-Identifier: LGPL-2.1-or-later

// How JavaScript values pass through C.

import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Native from 'gi://Mediator?version=1.0';

// Registered, so that two bundled copies of this module in one process understand each other.
const ORIGINAL = Symbol.for('mediator.original');

// What a C string cannot hold: NUL, and half a surrogate pair.
const NOT_TEXT = /[\0\p{Surrogate}]/u;

/** @type {Map<any, [number, number]>} */
const INTEGER_RANGES = new Map([
    [GObject.TYPE_UINT, [0, GLib.MAXUINT32]],
    [GObject.TYPE_INT64, [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER]],
    [GObject.TYPE_UINT64, [0, Number.MAX_SAFE_INTEGER]],
]);

/** @type {WeakMap<object, string[]>} */
const classNamesByPrototype = new WeakMap();

/**
 * Makes any string one that C can hold.
 *
 * @param {string} text
 * @returns {string}
 */
export function cleanText(text) {
    return text.replace(new RegExp(NOT_TEXT, 'gu'), '\uFFFD');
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
 * @param {T} func
 * @param {string} what
 * @returns {T}
 */
export function expectFunction(func, what) {
    if (typeof func !== 'function')
        throw new TypeError(`${what} must be a function`);

    return func;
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
 * Throws for the first of `rest`, which is what was left of some options.
 *
 * @param {object} rest
 */
export function expectNoMore(rest) {
    for (const name in rest)
        throw new TypeError(`There is no option “${name}”`);
}

/**
 * @param {any} value
 * @returns {value is PromiseLike<unknown>}
 */
export function isThenable(value) {
    return typeof value?.then === 'function';
}

/**
 * @param {object | null} prototype
 * @returns {string[]}
 */
function listClassNames(prototype) {
    if (prototype === null)
        return [];

    let names = classNamesByPrototype.get(prototype);
    if (names === undefined) {
        const name = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value?.name;

        names = listClassNames(Object.getPrototypeOf(prototype));
        if (typeof name === 'string' && name !== '')
            names = [cleanText(name), ...names];
        classNamesByPrototype.set(prototype, names);
    }

    return names;
}

/**
 * @param {unknown} value
 * @returns {string[]}
 */
function classNamesOf(value) {
    try {
        return listClassNames(Object.getPrototypeOf(value));
    } catch {
        // null, undefined, or a proxy that will not tell.
        return [];
    }
}

/**
 * Ties a value to a GObject. GJS keeps the wrapper of an object alive, once it has a property of
 * its own, for exactly as long as C holds a reference, on whichever thread C drops it.
 *
 * @param {unknown} value
 * @returns {any} a Mediator.Foreign
 */
export function makeForeign(value) {
    const foreign = Native.Foreign.new('js', classNamesOf(value));

    foreign[ORIGINAL] = value;

    return foreign;
}

/**
 * @param {any} value
 * @returns {boolean} whether it stands for a JavaScript value
 */
export function isOurForeign(value) {
    return typeof value === 'object' && value !== null && ORIGINAL in value;
}

/**
 * @param {number} number
 * @param {any} type the GType that a kind declares, if any
 * @returns {any}
 */
export function packNumber(number, type) {
    const range = INTEGER_RANGES.get(type);
    const fits = range
        ? Number.isInteger(number) && number >= range[0] && number <= range[1]
        : type === GObject.TYPE_DOUBLE || type === GObject.TYPE_FLOAT;

    if (!fits) {
        // GJS picks int or double by how the engine happens to store the number.
        return Object.is(number, number | 0) ? number | 0 : number;
    }

    const typed = new GObject.Value();

    typed.init(type);
    typed[`set_${type.name.slice(1)}`](number);

    return typed;
}

/**
 * Gives what to pass for a GValue.
 *
 * @param {unknown} value
 * @returns {any}
 */
export function pack(value) {
    switch (typeof value) {
    case 'undefined':
        return null;
    case 'boolean':
        return value;
    case 'number':
        return packNumber(value, null);
    case 'string':
        return NOT_TEXT.test(value) ? makeForeign(value) : value;
    default:
        return isNative(value) ? value : makeForeign(value);
    }
}

/**
 * @param {unknown} value
 * @returns {boolean}
 */
function isNative(value) {
    return value instanceof GObject.Object || value instanceof GLib.Variant ||
        value instanceof GObject.Value;
}

/**
 * Undoes pack(), and takes what came from another language as GJS gives it.
 *
 * @param {any} value
 * @returns {any}
 */
export function unpack(value) {
    if (value === null)
        return undefined;

    return isOurForeign(value) ? value[ORIGINAL] : value;
}

/**
 * @typedef {string | Function} KindName a name, or the class of the requests
 */

/**
 * @param {any} kind
 * @returns {string}
 */
export function nameKind(kind) {
    if (typeof kind !== 'function')
        return expectText(kind, 'A kind');

    return kind.prototype instanceof GObject.Object ? kind.$gtype.name : cleanText(kind.name);
}
