// SPDX-License-Identifier: LGPL-2.1-or-later

import Mediator from '../../../../introspection/js/mediator.js';
import {check, collect, equal, fails, idle, raise, run, same, test} from '../harness.js';

const failOnce = call => call.attempt < 2 ? raise(new Error('once')) : call.attempt;

test('/strategies/bad-settings-are-all-named', async () => {
    const settings = {maxAttempts: 0, delayMs: 2 ** 32, backoff: 'fast', atempts: 1, when: 5, factor: NaN};
    const {message} = await fails(() => new Mediator.Retry(settings), Mediator.BadSetting);

    for (const name of Object.keys(settings))
        check(message.includes(`\n${name}: `), `${name} is in “${message}”`);

    await fails(() => Mediator.resilient(new Mediator.Retry(), new Mediator.Fallback({value: 1})), Mediator.BadSetting);
    await fails(() => Mediator.resilient(null), TypeError);
    await fails(() => Mediator.resilient(Mediator.Retry), TypeError, /not the class/);
});

test('/strategies/are-plain-gobjects', () => {
    const retry = new Mediator.Retry({maxAttempts: Infinity, delay_ms: 5, jitter: 'equal'});

    check(retry instanceof Mediator.Retry && retry instanceof Mediator.Strategy, 'it has its classes');
    equal([retry.maxAttempts, retry.delayMs, retry.jitter], [Mediator.UNLIMITED, 5, Mediator.Jitter.EQUAL]);
    same(new Mediator.Pipeline(retry).lookup('retry'), retry);
    same(new Mediator.Retry({budgetRatio: Infinity}).budgetRatio, Mediator.UNLIMITED);
});

test('/strategies/breaker-state-is-a-property', async () => {
    const breaker = new Mediator.Breaker({consecutiveFailures: 1});
    const states = [];

    breaker.connect('notify::state', () => states.push(breaker.state));
    await fails(new Mediator.Pipeline(breaker).execute(failOnce), Error);
    await idle();

    equal(states, [Mediator.CircuitState.OPEN]);
});

test('/strategies/events-outlive-their-signal', async () => {
    const retry = new Mediator.Retry({backoff: 'constant', delayMs: 1});
    const pipeline = new Mediator.Pipeline({name: 'shop'}, retry);
    const [events, raw] = [[], []];
    const stop = Mediator.listen(retry, event => events.push(event));

    retry.connect('event', (_, event) => raw.push(event));
    await pipeline.execute(failOnce);
    stop();
    stop();
    await pipeline.execute(failOnce);
    await collect();

    equal(events.map(({name, policy, delayMs, outcome}) => [name, policy, delayMs, outcome.error.message]),
        [['retry', 'shop', 1, 'once']]);
    equal(raw.map(event => event.get_policy()), ['shop', 'shop']);
});

test('/strategies/fallback-sees-the-failure', async () => {
    const fallback = new Mediator.Fallback({handler: async (_, call) => await call.lastOutcome.error.message});

    same(await new Mediator.Pipeline(fallback).execute(failOnce), 'once');
});

test('/strategies/callback-must-decide-at-once', async () => {
    const under = settings => new Mediator.Pipeline(new Mediator.Retry(settings)).execute(failOnce);

    await fails(under({when: async () => await true}), TypeError, /promise/);
    await fails(under({backoffFunc: () => 'soon'}), TypeError, /number/);
    for (const delay of [-1, 0.5])
        same(await under({backoffFunc: () => delay}), 2);
    for (const delay of [2 ** 40, Infinity])
        same(await under({backoffFunc: () => delay, maxDelayMs: 1, delayMs: 1}), 2);
});

test('/strategies/wrap-keeps-this-and-arguments', async () => {
    const counter = {
        calls: 0,
        add: new Mediator.Pipeline(new Mediator.Retry({backoff: 'none'})).wrap(function (a, b) {
            return ++this.calls < 2 ? raise(new Error()) : a + b;
        }),
    };

    equal([await counter.add(1, 2), counter.calls], [3, 2]);
});

test('/strategies/standard-takes-overrides', async () => {
    const pipeline = Mediator.standard({name: 'shop', retry: {backoff: 'none', when: Error}, total: {afterMs: 70000}});

    same(await pipeline.execute(failOnce), 2);
    equal([pipeline.native.name, pipeline.lookup('total').afterMs, pipeline.lookup('retry').backoff],
        ['shop', 70000, Mediator.Backoff.NONE]);
    await fails(() => Mediator.standard({hedge: {}}), Mediator.BadSetting, /hedge.*breaker/);
    await fails(() => Mediator.standard({retry: {tries: 1}}), Mediator.BadSetting, /tries/);
    await fails(() => Mediator.standard({retry: {maxAttempts: 0}}), Mediator.BadSetting, /attempts/);
});

test('/strategies/setting-may-be-automatic', () => {
    same(new Mediator.Breaker({consecutiveFailures: 3, openForMs: 'automatic'}).openForMs, Mediator.AUTOMATIC);
});

test('/strategies/one-partition-is-listed-isolated-and-reset', async () => {
    const breaker = new Mediator.Breaker({consecutiveFailures: 1, partition: 'key'});
    const pipeline = new Mediator.Pipeline(breaker);

    await fails(() => pipeline.execute(() => raise(new Error('secret')), {key: 'a'}), Error);
    breaker.isolate_partition('b');

    const [, a, b] = breaker.describe_circuits(null).recursiveUnpack();

    equal([a.state, a.failure.exception, b.partition, b.state], ['open', 'Error', 'b', 'isolated']);
    breaker.reset_partition('a');
    same(await pipeline.execute(() => 1, {key: 'a'}), 1);
});

await run();
