// SPDX-License-Identifier: LGPL-2.1-or-later

import Native from 'gi://Mediator?version=1.0';

import {expectInteger, expectNoMore, expectText} from './checks.js';
import {makeStep, toStep} from './step.js';
import {parseVariant, quote} from './values.js';

/**
 * @typedef {object} FieldRules
 * @property {boolean} [required]
 * @property {[number, number]} [range] the least and the greatest number
 * @property {[number, number]} [length] of a string in characters, or of a collection
 * @property {string} [pattern] a GLib.Regex that the whole string must match
 * @property {string[]} [choices]
 */

// GLib parses no number between this one and 0.
const SMALLEST_NORMAL = 2 ** -1022;

/**
 * @param {any} value
 * @returns {string} the text of a variant that is to the rules what `value` is
 */
function toField(value) {
    if (typeof value === 'string')
        return quote(value);
    if (typeof value === 'number' || typeof value === 'bigint') {
        const number = Math.sign(Number(value)) * Math.max(Math.abs(Number(value)), SMALLEST_NORMAL);

        return `double ${String(number).toLowerCase().replace('infinity', 'inf')}`;
    }

    const length = Symbol.iterator in Object(value) ? value.length ?? value.size : undefined;

    if (typeof length !== 'number')
        return 'true';

    // The rules look only at the length of a collection, so as many bytes stand for it, with the final NUL.
    return length >= 1 ? `b'${' '.repeat(length - 1)}'` : '@ay []';
}

/**
 * @param {string[]} fields
 * @returns {any} a Mediator.Handler that gives C those fields of a JavaScript value
 */
function makeReader(fields) {
    const paths = fields.map(field => field === '' ? [] : field.split('.'));

    return makeStep('reader', false, request => parseVariant('a{sv}', paths.flatMap((path, index) => {
        const value = path.reduce((object, name) => object?.[name], request);

        return value === undefined || value === null ? [] : `{${quote(fields[index])}, <${toField(value)}>}`;
    })));
}

/**
 * @param {unknown} bounds
 * @param {string} what
 * @returns {[number, number]}
 */
function expectBounds(bounds, what) {
    if (!Array.isArray(bounds) || bounds.length !== 2 || bounds.some(bound => typeof bound !== 'number'))
        throw new TypeError(`${what} must be two numbers, the least and the greatest`);

    return [bounds[0], bounds[1]];
}

/**
 * @param {any} native a Mediator.Validation
 * @param {string} field
 * @param {FieldRules} rules
 */
function addFieldRules(native, field, {required, range, length, pattern, choices, ...rest}) {
    expectNoMore(rest);
    if (required)
        native.require(field);
    if (range !== undefined)
        native.add_range(field, ...expectBounds(range, 'range'));
    if (length !== undefined) {
        native.add_length(field, ...expectBounds(length, 'length').map(bound =>
            bound === Infinity ? Native.UNLIMITED : expectInteger(bound, 'A length')));
    }
    if (pattern !== undefined)
        native.add_pattern(field, expectText(pattern, 'pattern'));
    if (choices !== undefined && !Array.isArray(choices))
        throw new TypeError('choices must be an array of strings');
    if (choices !== undefined)
        native.add_choices(field, choices.map(choice => expectText(choice, 'A choice')));
}

/**
 * Makes a behavior that answers a bad request with an Invalid.
 *
 * @param {Record<string, FieldRules>} fields dots join nested ones
 * @param {...import('./call.js').Step} rules each may use `call.addViolation()`
 * @returns {any} a Mediator.Validation
 */
export function validation(fields, ...rules) {
    const native = Native.Validation.new();

    if (typeof fields !== 'object' || fields === null)
        throw new TypeError('The rules of the fields must be an object');

    for (const [field, fieldRules] of Object.entries(fields))
        addFieldRules(native, expectText(field, 'A field'), fieldRules);
    for (const rule of rules)
        native.add_rule(toStep(rule, Native.Handler));
    native.set_reader(makeReader(native.dup_fields()));
    native.validate();

    return native;
}
