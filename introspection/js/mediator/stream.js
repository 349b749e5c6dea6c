// SPDX-License-Identifier: LGPL-2.1-or-later

// Generators become streams, and streams become iterators.

import Native from 'gi://Mediator?version=1.0';

import {makeError} from './errors.js';
import {makeParcel, sendLater, sendNow} from './send.js';
import {makeCallback, toStep} from './step.js';
import {expectNoMore, makeForeign, pack} from './values.js';

/**
 * @param {IteratorResult<unknown>} result
 * @returns {any} the answer of a producer, for which undefined is the end
 */
function packItem({done, value}) {
    return done ? undefined : pack(value) ?? makeForeign(value);
}

/**
 * @param {any} generator
 * @param {import('./call.js').Call} call the one that the generator was given
 * @returns {[any, any]} the producer and the closer of a stream
 */
export function makeProducer(generator, call) {
    const isAsync = Symbol.asyncIterator in generator;
    const produce = isAsync ? () => generator.next().then(packItem) : () => packItem(generator.next());
    const close = isAsync ? () => generator.return().then(() => {}) : () => void generator.return();

    return [makeCallback(produce, 'generator', isAsync, call), makeCallback(close, 'generator', isAsync, call)];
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
     * @returns {AsyncGenerator<any, void>}
     */
    values({cancellable, ...rest} = {}) {
        expectNoMore(rest);

        return readStream(() => this, cancellable);
    }

    [Symbol.asyncIterator]() {
        return this.values();
    }

    /** Blocks for each item. The producer cannot be an async generator. */
    * [Symbol.iterator]() {
        const parcel = makeParcel('read', this.native, null, undefined);

        try {
            for (let item = sendNow(parcel); !item.done; item = sendNow(parcel))
                yield item.value;
        } finally {
            this.close();
        }
    }
}

/**
 * @param {() => unknown} open gives or promises a Stream, when the first item is wanted
 * @param {any} [cancellable]
 * @returns {AsyncGenerator<any, void>}
 */
export async function* readStream(open, cancellable) {
    const stream = await open();

    if (!(stream instanceof Stream))
        throw makeError(Native.Error.MISMATCHED, 'The response is no stream; its handler must be a generator');

    try {
        const parcel = makeParcel('read', stream.native, null, undefined, {cancellable});
        const prepare = () => parcel;

        for (let item = await sendLater(prepare); !item.done; item = await sendLater(prepare))
            yield item.value;
    } finally {
        stream.close();
    }
}
