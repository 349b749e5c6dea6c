// SPDX-License-Identifier: LGPL-2.1-or-later

// How JavaScript values pass through C.

import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Native from 'gi://Mediator?version=1.0';

import {Glue, waiters} from './bridge.js';
import {NOT_TEXT, cleanText, isInstance} from './checks.js';
import {ClassTable} from './classes.js';
import {copyPlainData} from './copy.js';
import {writeIdentity} from './identity.js';

// The value that a stand-in stands for.
const ORIGINAL = Symbol('original');

// The ClassInfo of a stand-in, for as long as it stands for a value.
const CLASS_INFO = Symbol('class');

const MAX_SPARE_STAND_INS = 64;

/** @type {any[]} the stand-ins of exceptions that C held on to, as a retry does until its send ends */
const heldExceptions = [];

const plainClasses = new ClassTable();

/**
 * The classes that wrap a native object. They build on the parts that need them here, so each
 * enters itself when it is loaded.
 *
 * @type {{Dispatcher?: any, Stream?: any}}
 */
export const wrappers = {};

/**
 * Ties a value to a GObject. GJS keeps the wrapper of an object alive, once it has a property of
 * its own, for exactly as long as C holds a reference, on whichever thread C drops it.
 *
 * @param {unknown} value
 * @param {ClassTable} [classes] what C is to call its classes
 * @returns {any} a Mediator.Foreign
 */
export function makeForeign(value, classes = plainClasses) {
    const info = classes.lookUpValue(value);
    const foreign = info.spares.pop() ?? Glue.make_foreign(info.names);

    foreign[ORIGINAL] = value;
    foreign[CLASS_INFO] = info;

    return foreign;
}

/**
 * @param {any} foreign
 * @returns {string | false} what its value is compared by, if it can be
 */
export function identifyStandIn(foreign) {
    return writeIdentity(foreign[ORIGINAL]) || false;
}

/**
 * @param {any} foreign
 * @returns {any} the stand-in of a copy of its value, or false if there is nothing to copy
 */
export function copyStandIn(foreign) {
    const copy = copyPlainData(foreign[ORIGINAL]);

    return !Object.is(copy, foreign[ORIGINAL]) && makeForeign(copy);
}

/**
 * @param {any} packed what pack() gave
 * @returns {any} the same if it is a stand-in, which C takes faster apart from a GValue; else null
 */
export function toStandIn(packed) {
    return typeof packed === 'object' && packed?.[CLASS_INFO] !== undefined ? packed : null;
}

/**
 * Frees a stand-in for another value, unless C still holds it, which leaves it to the collector.
 *
 * @param {any} packed what pack() gave, which the caller uses no more
 */
export function recycle(packed) {
    /** @type {import('./classes.js').ClassInfo | undefined} */
    const info = toStandIn(packed)?.[CLASS_INFO];

    if (info !== undefined && info.spares.length < MAX_SPARE_STAND_INS && !Glue.is_held(packed)) {
        packed[ORIGINAL] = packed[CLASS_INFO] = undefined;
        info.spares.push(packed);
    }
}

/**
 * Does recycle() now, or if that fails when the next send ends. A new stand-in costs as much as an attempt.
 *
 * @param {any} foreign
 */
export function recycleException(foreign) {
    recycle(foreign);
    if (toStandIn(foreign) !== null && waiters.size > 0 && heldExceptions.length < MAX_SPARE_STAND_INS)
        heldExceptions.push(foreign);
}

/** For the end of a send. */
export function recycleExceptions() {
    while (heldExceptions.length > 0)
        recycle(heldExceptions.pop());
}

/**
 * @param {any} value
 * @returns {boolean} whether it stands for a JavaScript value
 */
export function isOurForeign(value) {
    return typeof value === 'object' && value !== null && ORIGINAL in value;
}

/**
 * GJS 1.74 never frees a variant that one of GLib's constructors has made, so the module parses its own.
 *
 * @param {string} type
 * @param {string[]} members of that array or dictionary, in the text format of GVariant
 * @returns {any} a GLib.Variant
 */
export function parseVariant(type, members) {
    return GLib.Variant.parse(null, `@${type} [${members}]`, null, null);
}

/**
 * @param {unknown} text
 * @returns {string} a string for parseVariant(), which knows all the escapes that JSON writes
 */
export function quote(text) {
    return JSON.stringify(cleanText(String(text)));
}

/**
 * Gives what to pass for a GValue.
 *
 * @param {unknown} value
 * @param {ClassTable} [classes]
 * @returns {any}
 */
export function pack(value, classes) {
    switch (typeof value) {
    case 'undefined':
        return null;
    case 'boolean':
        return value;
    case 'number':
        // GJS picks int or double by how the engine happens to store the number.
        return Object.is(value, value | 0) ? value | 0 : value;
    case 'string':
        return NOT_TEXT.test(value) ? makeForeign(value, classes) : value;
    default:
        return isNative(value) ? value : makeForeign(value, classes);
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
    if (typeof value !== 'object')
        return value;
    if (ORIGINAL in value)
        return value[ORIGINAL];

    return value instanceof Native.Stream ? new wrappers.Stream(value) : value;
}
