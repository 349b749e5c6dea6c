// SPDX-License-Identifier: LGPL-2.1-or-later

// D-Bus calls under a pipeline.

import GLib from 'gi://GLib';
import Native from 'gi://Mediator?version=1.0';

import {Glue} from './bridge.js';
import {expectText} from './checks.js';
import {findCancellable, packOptions} from './options.js';
import {Resilient} from './pipeline.js';
import {awaitEnd} from './send.js';
import {construct} from './settings.js';

/**
 * @typedef {object} DBusCallOptions
 * @property {boolean} [idempotent] whether the method may run twice, as after a timeout
 * @property {string} [replyType] the signature that the reply must have, such as `(s)`
 * @property {boolean} [autoStart] whether the bus may start the service, as by default
 * @property {boolean} [interactive] whether the service may ask the user for permission
 */

/** Calls the methods of one interface, whoever owns the name at the time. */
export class DBusClient {
    /**
     * @param {{connection: any, name?: string, objectPath: string, interfaceName: string, pipeline?: any}} address
     */
    constructor({pipeline, ...address}) {
        /** The Mediator.DBusClient. */
        this.native = construct(Native.DBusClient, {...address, pipeline: pipeline?.native ?? pipeline});
        this.pipeline = pipeline ?? new Resilient(this.native.pipeline);
    }

    /**
     * @param {string} method
     * @param {any} [parameters] a GLib.Variant that is a tuple
     * @param {DBusCallOptions & import('./options.js').SendOptions} [options]
     * @returns {Promise<any>} the reply, a GLib.Variant
     */
    async call(method, parameters = null, {idempotent, replyType, autoStart = true, interactive, ...rest} = {}) {
        const {IDEMPOTENT, NO_AUTO_START, ALLOW_INTERACTIVE_AUTHORIZATION} = Native.DBusCallFlags;
        const flags = (idempotent ? IDEMPOTENT : 0) | (autoStart ? 0 : NO_AUTO_START) |
            (interactive ? ALLOW_INTERACTIVE_AUTHORIZATION : 0);

        expectText(method, 'The name of a method');
        if (parameters !== null && !(parameters instanceof GLib.Variant))
            throw new TypeError('The parameters must be a GLib.Variant');
        if (replyType !== undefined && !GLib.VariantType.string_is_valid(expectText(replyType, 'replyType')))
            throw new TypeError('replyType must be a signature, such as “(s)”');

        const type = replyType === undefined ? null : new GLib.VariantType(replyType);

        return await awaitEnd(ticket => Glue.call_method(
            ticket, this.native, method, parameters, type, flags, packOptions(rest), findCancellable(rest)));
    }
}

/**
 * @param {unknown} error
 * @returns {unknown} what a D-Bus service should throw or return, so that a refusal keeps its details
 */
export function toDBusError(error) {
    return error instanceof GLib.Error ? Native.dbus_error_encode(error) : error;
}
