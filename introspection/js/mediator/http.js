// SPDX-License-Identifier: LGPL-2.1-or-later

// The HTTP adapter, in the shape of fetch().

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Native from 'gi://Mediator?version=1.0';

import {Glue} from './bridge.js';
import {expectInteger, expectText, expectType, isAsyncFunction, isInstance} from './checks.js';
import {findCancellable, packOptions} from './options.js';
import {Pipeline, fromPreset} from './pipeline.js';
import {awaitEnd} from './send.js';

// HTTP's token, and its field value. libsoup takes anything else for a programmer's mistake.
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const LINE_BREAK = /[\r\n]/;

// The namespaces of libsoup and of the adapter, once httpClient() has loaded them.
let /** @type {any} */ Soup, /** @type {any} */ Adapter;

/**
 * @typedef {object} FetchOptions
 * @property {string} [method]
 * @property {Record<string, string>} [headers]
 * @property {any} [body] a string, a Uint8Array or a GLib.Bytes
 * @property {boolean} [idempotent] whether a POST or PATCH may be sent twice
 * @property {number} [maxResponseSize] in bytes
 * @property {boolean} [stream] whether to leave the body of a 2xx response to be read from its `stream`
 * @property {(response: HttpResponse) => boolean} [validator] whether a response is acceptable
 */

/** A response. Unless it was asked for as a stream, it has been read to its end. */
class HttpResponse {
    #isStream;

    /**
     * @param {any} native
     * @param {boolean} [isStream]
     */
    constructor(native, isStream = false) {
        this.#isStream = isStream;

        /** The MediatorSoup.Response. */
        this.native = native;

        /** @type {number} */
        this.status = native.get_status();
        this.ok = this.status >= 200 && this.status < 300;

        /** @type {number} which attempt got it, from 1 */
        this.attempt = native.get_attempt();
    }

    /** @returns {{get: (name: string) => string | null}} */
    get headers() {
        return {get: name => this.native.get_headers().get_list(expectText(name, 'The name of a header'))};
    }

    /** @returns {any} the body as a Gio.InputStream, whose reads fail if it is cut short */
    get stream() {
        return this.native.get_stream();
    }

    /** @returns {Uint8Array} */
    bytes() {
        if (this.#isStream && this.ok)
            throw new TypeError('The body of this response must be read from its stream');

        return this.native.get_body().toArray();
    }

    /** @returns {string} the body, read as UTF-8 */
    text() {
        return new TextDecoder().decode(this.bytes());
    }

    /** @returns {any} */
    json() {
        return JSON.parse(this.text());
    }
}

/**
 * @param {any} body
 * @returns {any} a GLib.Bytes, or null
 */
function toBytes(body) {
    if (body === undefined || body === null || body instanceof GLib.Bytes)
        return body ?? null;
    if (typeof body !== 'string' && !(body instanceof Uint8Array))
        throw new TypeError('body must be a string, a Uint8Array or a GLib.Bytes');

    return new GLib.Bytes(typeof body === 'string' ? new TextEncoder().encode(body) : body);
}

/**
 * @param {string} url
 * @returns {any} a GLib.Uri
 */
function parseAddress(url) {
    try {
        const uri = GLib.Uri.parse(expectText(url, 'An address'), Soup.HTTP_URI_FLAGS);

        if (['http', 'https'].includes(uri.get_scheme()) && uri.get_host())
            return uri;
    } catch {
        // GLib's message would quote the address, which may hold a password.
    }

    throw new TypeError('An address must be a whole http or https URL');
}

/**
 * @param {string} url
 * @param {string} method
 * @param {Record<string, string>} headers
 * @returns {any} a Soup.Message
 */
function makeMessage(url, method, headers) {
    if (!TOKEN.test(expectText(method, 'method')))
        throw new TypeError('method must be one word');

    const message = Soup.Message.new_from_uri(method.toUpperCase(), parseAddress(url));

    for (const [name, value] of Object.entries(headers)) {
        if (!TOKEN.test(name) || LINE_BREAK.test(expectText(value, 'A header')))
            throw new TypeError(`The header ${JSON.stringify(name)} must be one word, with a value of one line`);
        message.get_request_headers().append(name, value);
    }

    return message;
}

/**
 * @param {any} request a MediatorSoup.Request
 * @param {(response: HttpResponse) => boolean} validator
 * @returns {Map<number, unknown>} what it threw in each attempt, since C cannot carry that
 */
function setValidator(request, validator) {
    const thrown = new Map();

    expectType(validator, 'function', 'validator');
    if (isAsyncFunction(validator))
        throw new TypeError('validator must not be async');

    Glue.set_validator(request, (/** @type {any} */ response) => {
        try {
            return Boolean(validator(new HttpResponse(response)));
        } catch (error) {
            thrown.set(response.get_attempt(), error);
            return false;
        }
    });

    return thrown;
}

/** Sends HTTP requests under a pipeline. */
class HttpClient {
    /**
     * @param {any} session
     * @param {Pipeline} pipeline
     */
    constructor(session, pipeline) {
        this.pipeline = pipeline;

        /** The MediatorSoup.Client. */
        this.native = Adapter.Client.new(session, pipeline.native);
    }

    /**
     * No status is an error: when retries run out, this gives the last response.
     *
     * @param {string} url
     * @param {FetchOptions & import('./options.js').SendOptions} [options]
     * @returns {Promise<HttpResponse>}
     */
    async fetch(url, options = {}) {
        const {method = 'GET', headers = {}, body, idempotent, maxResponseSize, stream, validator, ...rest} = options;
        const message = makeMessage(url, method, headers);

        if (idempotent)
            message.add_flags(Soup.MessageFlags.IDEMPOTENT);

        const request = Adapter.Request.new(message, toBytes(body));

        request.set_streaming(Boolean(stream));
        if (maxResponseSize !== undefined)
            request.set_max_response_size(Math.max(expectInteger(maxResponseSize, 'maxResponseSize'), 0));

        const thrown = validator === undefined ? null : setValidator(request, validator);

        return await this.#awaitResponse(
            ticket => Glue.fetch(ticket, this.native, request, packOptions(rest), findCancellable(rest)),
            response => new HttpResponse(response, stream), thrown);
    }

    /**
     * @param {(ticket: number) => void} start
     * @param {(response: any) => any} convert makes the result of a MediatorSoup.Response
     * @param {Map<number, unknown> | null} [thrown] by the validator
     * @returns {Promise<any>}
     */
    async #awaitResponse(start, convert, thrown) {
        try {
            return convert(await awaitEnd(start));
        } catch (/** @type {any} */ error) {
            if (!isInstance(error, GLib.Error))
                throw error;

            const outcome = Native.Outcome.new_for_error(error, null, Native.OutcomeFlags.NONE);
            const rejected = Adapter.Response.from_rejection(outcome);

            if (rejected !== null)
                [error.response, error.cause] = [new HttpResponse(rejected), thrown?.get(rejected.get_attempt())];
            if (Object.hasOwn(error, 'value'))
                error.value = convert(error.value);
            throw error;
        }
    }

    /**
     * Saves a file of any size. It resumes, moves on to the next mirror, and changes
     * `destination` only once the file is whole.
     *
     * @param {string | string[]} mirrors
     * @param {any} destination a path or a Gio.File
     * @param {{sha256?: string} & import('./options.js').SendOptions} [options]
     * @returns {Promise<void>}
     */
    async download(mirrors, destination, {sha256, ...rest} = {}) {
        const urls = [mirrors].flat().map(url => expectText(url, 'An address'));
        const file = destination instanceof Gio.File
            ? destination
            : Gio.File.new_for_path(expectText(destination, 'The destination, if it is no Gio.File,'));
        const checksum = sha256 === undefined ? null : expectText(sha256, 'sha256');

        await this.#awaitResponse(
            ticket => Glue.download(
                ticket, this.native, urls, file, checksum, packOptions(rest), findCancellable(rest)),
            () => undefined);
    }

    /** Cancels the requests that are running, and refuses new ones. */
    close() {
        this.native.close();
    }
}

/**
 * Loads libsoup, which nothing else in the module needs, and makes a client.
 *
 * @param {Record<string, any>} [settings] a Soup `session`; and a `pipeline`, or changes to the
 *   HTTP preset as for standard()
 * @returns {Promise<HttpClient>}
 */
export async function httpClient({session = null, pipeline, ...changes} = {}) {
    ({default: Adapter} = await import('gi://MediatorSoup?version=1.0'));
    ({default: Soup} = await import('gi://Soup?version=3.0'));

    if (pipeline !== undefined && (!(pipeline instanceof Pipeline) || Object.keys(changes).length > 0))
        throw new TypeError('pipeline must be a Mediator.Pipeline, and takes the place of all other settings');

    return new HttpClient(session, pipeline ?? fromPreset(Adapter.create_preset(), {name: 'http', ...changes}));
}
