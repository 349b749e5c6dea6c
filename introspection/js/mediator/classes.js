// SPDX-License-Identifier: LGPL-2.1-or-later

// C knows a class only by its name. These tables name classes so that two with one name stay apart.

import GObject from 'gi://GObject';

import {cleanText, expectText} from './checks.js';

/**
 * @typedef {string | Function} KindName a name, or the class of the requests
 */

/**
 * @typedef {object} ClassInfo what the values with one prototype share
 * @property {string[]} names of the class and its ancestors, most derived first
 * @property {any[]} spares stand-ins with those names that are free
 */

/**
 * @param {object} prototype
 * @returns {string} '' for none
 */
function declaredName(prototype) {
    const name = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value?.name;

    return typeof name === 'string' ? cleanText(name) : '';
}

/** Calls each class by the name that it was declared with. */
export class ClassTable {
    /** @type {WeakMap<object, ClassInfo>} */
    #infos = new WeakMap();

    /** @type {ClassInfo} */
    #classless = {names: [], spares: []};

    /**
     * @param {object} prototype
     * @returns {string[]} what to call that one class
     */
    nameClass(prototype) {
        return [declaredName(prototype)].filter(Boolean);
    }

    /**
     * @param {object | null} prototype
     * @returns {ClassInfo}
     */
    lookUp(prototype) {
        if (prototype === null)
            return this.#classless;

        let info = this.#infos.get(prototype);
        if (info === undefined) {
            const inherited = this.lookUp(Object.getPrototypeOf(prototype)).names;

            info = {names: [...this.nameClass(prototype), ...inherited], spares: []};
            this.#infos.set(prototype, info);
        }

        return info;
    }

    /**
     * @param {unknown} value
     * @returns {ClassInfo}
     */
    lookUpValue(value) {
        try {
            return this.lookUp(value === null || value === undefined ? null : Object.getPrototypeOf(value));
        } catch {
            // A revoked proxy throws when asked for its prototype.
            return this.#classless;
        }
    }

    /** For when nameClass() would now answer differently. */
    forget() {
        this.#infos = new WeakMap();
    }
}

/** @type {WeakMap<object, string>} */
const identities = new WeakMap();
let lastIdentity = 0;

/**
 * @param {object} object such as the prototype of a class
 * @returns {string} a name that no other object in the process has
 */
export function identifyObject(object) {
    if (!identities.has(object))
        identities.set(object, `#${++lastIdentity}`);

    return /** @type {string} */ (identities.get(object));
}

/** Gives each class both its declared name, which policy files use, and its identity. */
export class ExceptionTable extends ClassTable {
    /** @param {object} prototype */
    nameClass(prototype) {
        const names = super.nameClass(prototype);

        return names.length > 0 || Object.hasOwn(prototype, 'constructor') ? [...names, identifyObject(prototype)] : [];
    }
}

/**
 * The kinds that classes stand for on one dispatcher. The first class to be registered under a name
 * owns it, and others with that name are called `Name#2`, `Name#3` and so on.
 */
export class KindTable extends ClassTable {
    /** @type {WeakMap<object, string>} */
    #kinds = new WeakMap();

    /** @type {Map<string, number>} how many classes have had each name */
    #counts = new Map();

    /**
     * @param {object} prototype
     * @param {string} name
     */
    #assign(prototype, name) {
        const count = (this.#counts.get(name) ?? 0) + 1;

        this.#counts.set(name, count);
        this.#kinds.set(prototype, count === 1 ? name : `${name}#${count}`);
    }

    /** @param {object} prototype */
    nameClass(prototype) {
        return super.nameClass(prototype).map(name => {
            if (this.#counts.has(name) && !this.#kinds.has(prototype))
                this.#assign(prototype, name);

            return this.#kinds.get(prototype) ?? name;
        });
    }

    /**
     * @param {any} kind
     * @returns {string}
     */
    nameKind(kind) {
        if (typeof kind !== 'function')
            return expectText(kind, 'A kind');
        if (kind.prototype instanceof GObject.Object)
            return kind.$gtype.name;

        return (kind.prototype && this.nameClass(kind.prototype)[0]) ?? cleanText(kind.name);
    }

    /**
     * Fixes the names of a class and its ancestors, before something is registered for it.
     *
     * @param {any} kind
     * @returns {string[] | null} those names, unless C can find them out or there is no class
     */
    register(kind) {
        const own = typeof kind === 'function' ? kind.prototype : undefined;

        if (!own || own instanceof GObject.Object || declaredName(own) === '')
            return null;

        for (let prototype = own; prototype !== null; prototype = Object.getPrototypeOf(prototype)) {
            if (!this.#kinds.has(prototype)) {
                this.#assign(prototype, declaredName(prototype));
                this.forget();
            }
        }

        return this.lookUp(own).names;
    }
}
