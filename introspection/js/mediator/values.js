// SPDX-License-Identifier: LGPL-2.1-or-later

// How JavaScript values pass through C.

import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Native from 'gi://Mediator?version=1.0';
import Glue from 'gi://MediatorGjs?version=1.0';

import {Stream} from './stream.js';

// Registered, so that two bundled copies of this module in one process understand each other.
const ORIGINAL = Symbol.for('mediator.original');

// What a C string cannot hold: NUL, and half a surrogate pair.
const NOT_TEXT = /[\0\p{Surrogate}]/u;

// The Species of a stand-in that this copy made, for as long as it stands for a value.
const SPECIES = Symbol('species');

/** How many unused wrappers of one sort are kept for later sends. */
export const MAX_SPARES = 64;

/**
 * @typedef {object} Species what the values with one prototype share
 * @property {string[]} classNames
 * @property {any[]} spares stand-ins that are free
 */

/** @type {WeakMap<object, Species>} */
const speciesByPrototype = new WeakMap();

/** @type {Species} */
const CLASSLESS = {classNames: [], spares: []};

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
        // A proxy that will not tell.
        return false;
    }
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
 * @param {object | null} prototype
 * @returns {Species}
 */
function findSpecies(prototype) {
    if (prototype === null)
        return CLASSLESS;

    let species = speciesByPrototype.get(prototype);
    if (species === undefined) {
        const name = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value?.name;
        const {classNames} = findSpecies(Object.getPrototypeOf(prototype));

        species = {
            classNames: typeof name === 'string' && name !== '' ? [cleanText(name), ...classNames] : classNames,
            spares: [],
        };
        speciesByPrototype.set(prototype, species);
    }

    return species;
}

/**
 * @param {unknown} value
 * @returns {Species}
 */
function speciesOf(value) {
    try {
        return value === null || value === undefined ? CLASSLESS : findSpecies(Object.getPrototypeOf(value));
    } catch {
        // A proxy that will not tell.
        return CLASSLESS;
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
    const species = speciesOf(value);
    const foreign = species.spares.pop() ?? Native.Foreign.new('js', species.classNames);

    foreign[ORIGINAL] = value;
    foreign[SPECIES] = species;

    return foreign;
}

/**
 * Frees a stand-in for another value, unless C still holds it, which leaves it to the collector.
 *
 * @param {any} packed what pack() gave, which the caller uses no more
 */
export function recycle(packed) {
    /** @type {Species | undefined} */
    const species = packed?.[SPECIES];

    if (species !== undefined && species.spares.length < MAX_SPARES && !Glue.is_held(packed)) {
        packed[ORIGINAL] = packed[SPECIES] = undefined;
        species.spares.push(packed);
    }
}

/**
 * @param {any} value
 * @returns {boolean} whether it stands for a JavaScript value
 */
export function isOurForeign(value) {
    return typeof value === 'object' && value !== null && ORIGINAL in value;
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
        // GJS picks int or double by how the engine happens to store the number.
        return Object.is(value, value | 0) ? value | 0 : value;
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
    return isInstance(value, GObject.Object) || isInstance(value, GLib.Variant) || isInstance(value, GObject.Value);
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

    if (isOurForeign(value))
        return value[ORIGINAL];

    return value instanceof Native.Stream ? new Stream(value) : value;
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

/**
 * @param {any} kind
 * @returns {string[] | null} the names of a class and its ancestors, if C cannot find them out
 */
export function findAncestry(kind) {
    if (typeof kind !== 'function' || kind.prototype instanceof GObject.Object)
        return null;

    const {classNames} = findSpecies(kind.prototype ?? null);

    return classNames[0] === nameKind(kind) ? classNames : null;
}
