// SPDX-License-Identifier: LGPL-2.1-or-later

// Streams as iterators.

import Native from 'gi://Mediator?version=1.0';

import {Glue} from './bridge.js';
import {expectCancellable, expectNoMore} from './checks.js';
import {makeError} from './errors.js';
import {Send, awaitEnd} from './send.js';
import {toStep} from './step.js';
import {wrappers} from './values.js';

/**
 * @param {Stream} stream
 * @returns {Promise<void>} settled as the clean-up of its generator is
 */
function closeAndWait(stream) {
    return awaitEnd(ticket => Glue.close_stream(ticket, stream.native));
}

/**
 * A loop does not call return() after the end or a failure, so the last read waits instead.
 *
 * @param {Stream} stream
 * @param {boolean} ok whether that read found the end
 * @param {unknown} error what it failed with otherwise
 */
async function closeAfterLastRead(stream, ok, error) {
    const closing = closeAndWait(stream);

    await (ok ? closing : closing.catch(failure => logError(failure, 'Closing a stream failed')));
    if (!ok)
        throw error;

    return {value: undefined, done: true};
}

/** One read, whose result is an IteratorResult. Its end or failure closes the stream. */
class Read extends Send {
    #stream;

    /** Whether it has given an item. */
    hasItem = false;

    /**
     * @param {Stream} stream
     * @param {any} cancellable
     */
    constructor(stream, cancellable) {
        super(false);
        this.#stream = stream;
        Glue.read(this.ticket, stream.native, cancellable);
    }

    conclude() {
        const {ok, result} = this;

        // An item that is undefined has a stand-in, and the end has none.
        this.hasItem = ok && this.packed !== undefined;
        this.result = this.hasItem ? {value: result, done: false} : closeAfterLastRead(this.#stream, ok, result);
        this.ok = true;
    }
}

/**
 * Behaves as an async generator that yields each item. A real one would add three promises to
 * each, which cost more than the read.
 */
export class StreamReader {
    /** @type {(() => unknown) | null} null once the reader has been used */
    #open;

    #cancellable;

    /** @type {Stream | null} null before the first read and after the last */
    #stream = null;

    /** @type {Read | null} the latest one */
    #read = null;

    /** @type {Promise<unknown> | null} the latest request that had to wait for its turn */
    #queued = null;

    /**
     * @param {() => unknown} open gives or promises a Stream, when the first item is wanted
     * @param {any} cancellable
     */
    constructor(open, cancellable) {
        this.#open = open;
        this.#cancellable = cancellable;
    }

    get [Symbol.toStringTag]() {
        return 'AsyncGenerator';
    }

    [Symbol.asyncIterator]() {
        return this;
    }

    /**
     * @param {() => Promise<any>} action done when every earlier request has ended, at once if there was none
     * @returns {Promise<any>}
     */
    #enqueue(action) {
        const earlier = this.#queued ?? this.#read?.finish();
        const promise = (earlier?.then(action, action) ?? action()).finally(() => {
            if (this.#queued === promise)
                this.#queued = null;
        });

        return this.#queued = promise;
    }

    /** @returns {Promise<IteratorResult<any>>} */
    #readNext() {
        if (this.#open !== null)
            return this.#readFirst(this.#open);
        if (this.#stream === null || this.#read?.hasItem === false)
            return Promise.resolve({value: undefined, done: true});

        this.#read = new Read(this.#stream, this.#cancellable);

        return this.#read.finish();
    }

    /** @param {() => unknown} open */
    async #readFirst(open) {
        this.#open = null;

        const stream = await open();

        if (!(stream instanceof Stream))
            throw makeError(Native.Error.MISMATCHED, 'The response is no stream; its handler must be a generator');

        this.#stream = stream;

        return this.#readNext();
    }

    /** @returns {Promise<IteratorResult<any>>} */
    next() {
        return this.#queued === null && this.#read?.hasItem ? this.#readNext() : this.#enqueue(() => this.#readNext());
    }

    /**
     * @param {unknown} [value]
     * @returns {Promise<IteratorResult<any>>}
     */
    return(value) {
        return this.#enqueue(async () => {
            const stream = this.#stream;

            this.#open = this.#stream = null;
            if (stream !== null)
                await closeAndWait(stream);

            return {value, done: true};
        });
    }

    /** @param {unknown} error */
    async throw(error) {
        await this.return();
        throw error;
    }
}

/** Items that are made one at a time, as they are read. Leaving a loop over it closes it. */
export class Stream {
    /** @param {any} native */
    constructor(native) {
        if (!(native instanceof Native.Stream))
            throw new TypeError('A stream is the answer of a handler that is a generator');

        /** The Mediator.Stream. */
        this.native = native;
    }

    /** @returns {boolean} whether it has ended, failed or been stopped */
    get closed() {
        return this.native.is_closed();
    }

    /**
     * Replaces each later item with what `mapper` gives for it, or drops it for undefined.
     *
     * @param {import('./call.js').Step} mapper
     * @returns {this}
     */
    map(mapper) {
        this.native.map(toStep(mapper, Native.Handler));

        return this;
    }

    /**
     * Runs a behavior, such as a timeout, around each later read.
     *
     * @param {import('./call.js').Step | object} behavior
     * @returns {this}
     */
    addBehavior(behavior) {
        this.native.add_behavior(toStep(behavior, Native.Behavior));

        return this;
    }

    /** Stops early, and cancels a read in progress. */
    close() {
        this.native.close();
    }

    /**
     * @param {{cancellable?: any}} [options] the cancellable is that of every read
     * @returns {StreamReader}
     */
    values({cancellable = null, ...rest} = {}) {
        expectNoMore(rest);

        return new StreamReader(() => this, expectCancellable(cancellable));
    }

    [Symbol.asyncIterator]() {
        return this.values();
    }

    /** Blocks for each item. The producer cannot be an async generator. */
    * [Symbol.iterator]() {
        try {
            for (;;) {
                const read = new Send(true);

                Glue.read(read.ticket, this.native, null);

                const item = read.finish();

                if (read.packed === undefined)
                    return;
                yield item;
            }
        } finally {
            this.close();
        }
    }
}

wrappers.Stream = Stream;
