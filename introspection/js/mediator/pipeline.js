// SPDX-License-Identifier: LGPL-2.1-or-later

import Native from 'gi://Mediator?version=1.0';

import {Glue} from './bridge.js';
import {expectText, expectType, isAsyncFunction} from './checks.js';
import {identifyObject} from './classes.js';
import {CALLEE, writeIdentity} from './identity.js';
import {findCancellable, packOptions} from './options.js';
import {Send} from './send.js';
import {construct, expectNoProblems, toProperties} from './settings.js';
import {makeStep, toStep} from './step.js';
import {pack} from './values.js';

/**
 * @typedef {(call: import('./call.js').Call) => unknown} Work
 */

// The work travels as the request, so that these handlers serve every execution. One for each
// function would be held by C, and so keep alive whatever the function refers to.
const [runWork, runAsyncWork] = [false, true].map(isAsync => makeStep('work', isAsync, (work, call) => work(call)));
const runWrapped = makeStep('work', false, args => args[CALLEE](args));

/**
 * @param {Send} send
 * @param {any} pipeline a Mediator.Pipeline
 * @param {Work} work
 * @param {import('./options.js').SendOptions} [options]
 * @returns {any}
 */
function executeWork(send, pipeline, work, options) {
    try {
        const handler = isAsyncFunction(expectType(work, 'function', 'The work')) ? runAsyncWork : runWork;

        send.request = pack(work);
        Glue.execute(send.ticket, pipeline, handler, send.request, packOptions(options), findCancellable(options));
    } catch (error) {
        send.fail(error);
    }

    return send.finish();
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
     * @param {import('./options.js').SendOptions} [options]
     * @returns {Promise<any>}
     */
    execute(work, options) {
        return executeWork(new Send(false), this.native, work, options);
    }

    /**
     * Blocks as execute() waits. `work` cannot be async.
     *
     * @param {Work} work
     * @param {import('./options.js').SendOptions} [options]
     * @returns {any}
     */
    executeSync(work, options) {
        return executeWork(new Send(true), this.native, work, options);
    }

    /**
     * Gives an async function that runs `func`, with its arguments and `this`, under the strategies.
     * They see the array of arguments as the request.
     *
     * @template {any[]} Args
     * @template Value
     * @param {(...args: Args) => Value} func
     * @returns {(...args: Args) => Promise<Awaited<Value>>}
     */
    wrap(func) {
        const {native} = this;
        let callee = '';
        /** @type {any} */
        let options = null;

        expectType(func, 'function', 'What is wrapped');

        return /** @this {any} */ function (...args) {
            const send = new Send(false);
            const owner = Object(this) === this ? identifyObject(this) : writeIdentity(this);

            // An item keeps a cache from mixing up functions, or the methods of two objects.
            if (owner !== callee || options === null)
                [callee, options] = [owner, packOptions({items: {callee: `${identifyObject(func)} ${owner}`}})];

            send.request = pack(Object.defineProperty(args, CALLEE, {
                value: (/** @type {Args} */ request) => func.apply(this, request),
            }));
            Glue.execute(send.ticket, native, runWrapped, send.request, options, null);

            return send.finish();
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

/**
 * @param {any} preset a Mediator.Preset
 * @param {Record<string, any>} settings `name`, `clock`, and what to change in each strategy
 * @returns {Resilient}
 */
export function fromPreset(preset, {name, clock, ...strategies}) {
    const native = construct(Native.Resilient, {name, clock});
    const names = preset.list_strategies();

    for (const [strategy, settings] of Object.entries(strategies)) {
        /** @type {string[]} */
        const problems = [];

        if (!names.includes(strategy))
            expectNoProblems([`${strategy}: it is none of ${names.join(', ')}`], 'a preset');

        const type = Native[preset.get_strategy_type(strategy).name.replace(/^Mediator/, '')];

        for (const [property, value] of Object.entries(toProperties(type, settings, problems)))
            preset.set_value(`${strategy}.${property}`, pack(value));
        expectNoProblems(problems, strategy);
    }
    preset.build(native);

    return new Resilient(native);
}

/**
 * Makes the standard pipeline: `bulkhead`, `total`, `retry`, `breaker` and `timeout`.
 *
 * @param {Record<string, any>} [settings] `name`, `clock`, and what to change in each strategy
 * @returns {Resilient}
 */
export function standard(settings = {}) {
    return fromPreset(Native.Preset.new_standard(), settings);
}
