// SPDX-License-Identifier: LGPL-2.1-or-later

// When two requests are the same, for a coalesce or a cache: writes a value as text that is equal
// only for values of equal type and content.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {NOT_TEXT} from './checks.js';
import {identifyObject} from './classes.js';

// Beyond these a value is not compared. They also end a value that contains itself.
const MAX_IDENTITY_DEPTH = 100;
const MAX_IDENTITY_VALUES = 1000000;

// In the source of a class: that it is built in, or uses a private member. Compilers for older
// JavaScript keep those in a WeakMap, which they ask with `get(this)` or `privateGet(this, …)`.
const HIDDEN_CONTENT = /\[native code\]|\.\s*#|[gs]et\(\s*(\w+,\s*)?this\s*[,)]/i;

/** The key of what an array of arguments is for. It is no part of their content. */
export const CALLEE = Symbol('callee');

/** @type {WeakMap<object, boolean>} */
const transparentPrototypes = new WeakMap();

/**
 * @param {object | null} prototype
 * @returns {boolean} whether the own properties of its objects are all their content, which
 *   they are not for a built-in class or one with private members
 */
function isTransparent(prototype) {
    if (prototype === null || prototype === Object.prototype)
        return true;

    if (!transparentPrototypes.has(prototype)) {
        const type = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
        const hides = typeof type !== 'function' || HIDDEN_CONTENT.test(Function.prototype.toString.call(type));

        transparentPrototypes.set(prototype, !hides && isTransparent(Object.getPrototypeOf(prototype)));
    }

    return transparentPrototypes.get(prototype) === true;
}

/** @param {Uint8Array} bytes */
function digest(bytes) {
    return GLib.compute_checksum_for_data(GLib.ChecksumType.SHA256, bytes);
}

/**
 * @param {any} value
 * @returns {string} the content of a value that holds no other JavaScript values; for any other, it throws
 */
function describeLeaf(value) {
    if (value instanceof GLib.Variant)
        return `${value.get_type_string()} ${digest(value.get_data_as_bytes().toArray())}`;
    if (value instanceof GLib.Bytes)
        return digest(value.toArray());
    if (value instanceof GLib.Uri)
        return value.to_string();
    if (value instanceof Gio.File)
        return value.get_uri();
    if (value instanceof ArrayBuffer)
        return digest(new Uint8Array(value));
    if (ArrayBuffer.isView(value))
        return digest(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    if (Object.getPrototypeOf(value) === Date.prototype)
        return String(value.getTime());

    throw new TypeError();
}

/**
 * @param {any} value
 * @param {number} depth
 * @param {{left: number}} budget of values
 * @returns {string} text that shows where it ends; for what cannot be compared, it throws
 */
function writeValue(value, depth, budget) {
    const type = typeof value;

    if (budget.left-- === 0 || depth > MAX_IDENTITY_DEPTH || type === 'function' || type === 'symbol')
        throw new TypeError();
    if (type === 'string')
        return `"${value.length}"${value}`;
    if (type !== 'object' || value === null)
        return `${type} ${Object.is(value, -0) ? '-0' : value}`;

    const prototype = Object.getPrototypeOf(value);

    return `${prototype && identifyObject(prototype)}(${writeContent(value, prototype, depth + 1, budget)})`;
}

/**
 * @param {any} value an object
 * @param {object | null} prototype
 * @param {number} depth
 * @param {{left: number}} budget
 * @returns {string}
 */
function writeContent(value, prototype, depth, budget) {
    const members = [];

    if (prototype === Array.prototype || isTransparent(prototype)) {
        for (const key of Reflect.ownKeys(value)) {
            if (key === CALLEE)
                continue;

            const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(value, key));

            if (typeof key === 'symbol' || !('value' in property))
                throw new TypeError();
            members.push(`${key.length}"${key}${writeValue(property.value, depth, budget)}`);
        }
    } else if (prototype === Map.prototype || prototype === Set.prototype) {
        for (const member of value)
            members.push(writeValue(member, depth, budget));
    } else {
        members.push(writeValue(describeLeaf(value), depth, budget));
    }

    return (members.length > 1 ? members.sort() : members).join();
}

/**
 * @param {unknown} value
 * @returns {string} '' if it cannot be compared
 */
export function writeIdentity(value) {
    try {
        const text = writeValue(value, 0, {left: MAX_IDENTITY_VALUES});

        return NOT_TEXT.test(text) ? `escaped ${JSON.stringify(text)}` : text;
    } catch {
        return '';
    }
}
