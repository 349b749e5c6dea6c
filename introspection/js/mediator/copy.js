// SPDX-License-Identifier: LGPL-2.1-or-later

// Copies plain data, so that what one sender does to a shared answer stays its own.

const TypedArray = Object.getPrototypeOf(Uint8Array);

/**
 * @param {any} value an object
 * @returns {any} one of its class, without members; or undefined if it is not plain data
 */
function makeShell(value) {
    const prototype = Object.getPrototypeOf(value);

    switch (prototype) {
    case null:
    case Object.prototype:
        return Object.create(prototype);
    case Array.prototype:
        return [];
    case Map.prototype:
        return new Map();
    case Set.prototype:
        return new Set(value);
    case Date.prototype:
        return new Date(value);
    default:
        return prototype === ArrayBuffer.prototype || value instanceof TypedArray ? value.slice() : undefined;
    }
}

/**
 * @param {any} value
 * @param {Map<object, object>} copies those that are made already, since data may contain itself
 * @returns {any}
 */
function copyWith(value, copies) {
    if (typeof value !== 'object' || value === null)
        return value;
    if (copies.has(value))
        return copies.get(value);

    const copy = makeShell(value);

    if (copy === undefined)
        return value;

    copies.set(value, copy);
    if (copy instanceof Map) {
        for (const [key, member] of value)
            copy.set(key, copyWith(member, copies));
    }

    for (const key of copy instanceof TypedArray ? [] : Reflect.ownKeys(value)) {
        const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(value, key));

        if ('value' in property)
            property.value = copyWith(property.value, copies);

        // Assigning is several times faster, but is the same only for an ordinary property with a new name.
        if (property.writable && property.enumerable && property.configurable && !(key in copy))
            copy[key] = property.value;
        else
            Object.defineProperty(copy, key, property);
    }

    return copy;
}

/**
 * @param {unknown} value
 * @returns {unknown} a copy that shares only instances of classes, and the keys of maps and sets;
 *   or `value`, if it is frozen or nested too deeply
 */
export function copyPlainData(value) {
    try {
        return Object.isFrozen(value) ? value : copyWith(value, new Map());
    } catch {
        return value;
    }
}
