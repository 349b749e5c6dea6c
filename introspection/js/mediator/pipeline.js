// SPDX-License-Identifier: LGPL-2.1-or-later

import Native from 'gi://Mediator?version=1.0';

import {makeCallback, toStep} from './call.js';
import {valueOf} from './errors.js';
import {awaitOutcome, packOptions} from './send.js';
import {construct} from './settings.js';
import {expectFunction, expectText} from './values.js';

/**
 * @typedef {(call: import('./call.js').Call) => unknown} Work
 */

/**
 * @param {Work} work
 * @returns {any} a Mediator.Handler
 */
function handlerFor(work) {
    return makeCallback((_, call) => work(call), expectFunction(work, 'The work'));
}

/** Strategies around any function. It is a behavior too. */
export class Pipeline {
    static nativeType = Native.Pipeline;

    /**
     * @param {...any} strategies outermost first: strategies, pipelines or behavior functions.
     *   `{name, clock}` may come before them.
     */
    constructor(...strategies) {
        const [first] = strategies;
        const type = new.target.nativeType;

        if (strategies.length === 1 && first instanceof type && first.constructor === type) {
            /** The Mediator.Pipeline. */
            this.native = first;
            return;
        }

        this.native = construct(type, first?.constructor === Object ? strategies.shift() : {});
        this.native.build(strategies.map(strategy => toStep(strategy, Native.Behavior)));
    }

    /**
     * @param {string} name the name of a strategy, which is that of its type unless it was given one
     * @returns {any} the strategy, or null
     */
    lookup(name) {
        return this.native.lookup(expectText(name, 'A name'));
    }

    /**
     * Runs `work` under the strategies.
     *
     * @param {Work} work
     * @param {import('./send.js').SendOptions} [options]
     * @returns {Promise<any>}
     */
    execute(work, options) {
        return awaitOutcome('execute_full_finish', done =>
            this.native.execute_full_async(handlerFor(work), null, ...packOptions(options), done));
    }

    /**
     * Blocks as execute() waits. `work` cannot be async.
     *
     * @param {Work} work
     * @param {import('./send.js').SendOptions} [options]
     * @returns {any}
     */
    executeSync(work, options) {
        return valueOf(this.native.execute_full(handlerFor(work), null, ...packOptions(options)));
    }

    /**
     * Gives an async function that runs `func`, with its arguments and `this`, under the strategies.
     *
     * @template {any[]} Args
     * @template Value
     * @param {(...args: Args) => Value} func
     * @returns {(...args: Args) => Promise<Awaited<Value>>}
     */
    wrap(func) {
        const execute = this.execute.bind(this);

        expectFunction(func, 'What is wrapped');

        return /** @this {any} */ function (...args) {
            return execute(() => func.apply(this, args));
        };
    }
}

/** A pipeline whose rejections leave as Refused. */
export class Resilient extends Pipeline {
    static nativeType = Native.Resilient;
}

/**
 * @param {...any} strategies as for a Pipeline
 * @returns {Resilient}
 */
export function resilient(...strategies) {
    return new Resilient(...strategies);
}
