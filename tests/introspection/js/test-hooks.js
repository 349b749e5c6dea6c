// SPDX-License-Identifier: LGPL-2.1-or-later

import GLib from 'gi://GLib';

import Mediator from '../../../introspection/js/mediator.js';
import {check, equal, fails, failure, raise, run, same, test} from './harness.js';
import {serve} from './serve.js';

test('/hooks/see-the-very-values', async () => {
    const [request, response, log] = [{}, {}, []];
    const dispatcher = serve({work: () => log.push('work') && response});

    dispatcher.after('*', async (got, sent, call) => log.push(await [got === response, sent === request, call.kind]));
    dispatcher.before('*', () => log.push('second'));
    dispatcher.before('*', () => log.push('first'), {priority: -1});

    same(await dispatcher.request('work', request), response);
    equal(log, ['first', 'second', 'work', [true, true, 'work']]);
});

test('/hooks/rescue-or-pass-on-a-failure', async () => {
    const [missing, broken, observed] = [new RangeError(), new Error(), []];
    const dispatcher = serve({work: raise});

    dispatcher.rescue('*', error => error instanceof RangeError ? null : undefined);
    dispatcher.onFailure('*', error => observed.push(error === broken));

    same(dispatcher.requestSync('work', missing), null);
    same(await failure(dispatcher.request('work', broken)), broken);
    equal(observed, [true]);
});

test('/validation/reports-every-violation', async () => {
    const dispatcher = serve({order: () => 'done'});
    const violationsOf = async request => (await fails(dispatcher.request('order', request), Mediator.Invalid))
        .violations.map(({field, code}) => `${field} ${code}`);

    dispatcher.addBehavior('order', Mediator.validation({
        'item': {required: true, pattern: '[a-z]+'},
        'count': {range: [1, Infinity]},
        'tags': {length: [0, 1]},
        'to.land': {choices: ['se', 'fi']},
    }, async (order, call) => {
        if (await order?.item === 'air') {
            call.addViolation('item', 'free', 'costs nothing');
            call.addViolation('', 'silly', 'is\0silly');
        }
    }));

    same(await dispatcher.request('order', {item: 'tea', count: 2n, tags: new Set([1]), to: {land: 'fi'}}), 'done');
    equal(await violationsOf({item: 'tea\0', count: NaN, tags: [1, 2], to: {land: 'no'}}),
        ['item pattern', 'count range', 'tags length', 'to.land choice']);
    equal(await violationsOf({item: 'air', count: '1', to: null}), ['count type', 'item free', ' silly']);
    for (const empty of [null, undefined, {item: null}, new GLib.Variant('a{sv}', {})])
        equal(await violationsOf(empty), ['item required']);
});

test('/validation/sees-any-text-number-and-length', () => {
    const accepts = (rules, value, field = 'a') => {
        const dispatcher = serve({work: () => true});

        dispatcher.addBehavior('work', Mediator.validation({[field]: rules}));
        dispatcher.rescue('work', error => error instanceof Mediator.Invalid ? false : undefined);

        return dispatcher.requestSync('work', {[field]: value});
    };
    const controls = String.fromCharCode(...Array.from({length: 160}, (_, code) => code + 1));

    for (const text of ['', '">}, {"b", <\'', '\\', '\\u0041 %s', '\u2028é🙂', controls])
        equal([accepts({choices: [text]}, text), accepts({choices: [text]}, `${text}x`)], [true, false]);
    for (const number of [0, -1.5, 0.1, 1e21, -1e-7, Number.MAX_VALUE, Infinity, -Infinity])
        equal([accepts({range: [number, number]}, number), accepts({range: [7, 7]}, number)], [true, false]);
    equal([accepts({range: [0, 1]}, Number.MIN_VALUE), accepts({range: [0, 1]}, -Number.MIN_VALUE)], [true, false]);
    for (const length of [0, 1, 2, 1000])
        equal([length, length + 1].map(each => accepts({length: [length, length]}, new Array(each))), [true, false]);
    equal([1, null].map(value => accepts({required: true}, value, '"\\')), [true, false]);
});

test('/validation/bad-rule-throws-at-once', async () => {
    await fails(() => Mediator.validation({a: {pattern: '('}}), Mediator.BadSetting);
    await fails(() => Mediator.validation({a: {range: [2, 1]}}), Mediator.BadSetting);
    await fails(() => Mediator.validation({a: {range: 2}}), TypeError, /range/);
    await fails(() => Mediator.validation({a: {requird: true}}), TypeError, /requird/);
    await fails(() => Mediator.validation(raise), TypeError);
});

test('/check/names-a-kind-with-no-handler', async () => {
    const dispatcher = serve({work: raise});

    dispatcher.check();
    dispatcher.declare('orphan');
    await fails(() => dispatcher.check(), Mediator.Error, /orphan/);
    check(/work[^]*raise/.test(dispatcher.describe()), 'the description names the function');
});

test('/check/knows-base-classes', async () => {
    class Command {}
    class Refund extends Command {}
    class PartRefund extends Refund {}
    const dispatcher = serve({});
    const handler = dispatcher.handle(Refund, raise);

    dispatcher.addBehavior(Command, new Mediator.Timeout());
    dispatcher.before(PartRefund, raise);
    dispatcher.check();
    check(/ Refund\n {2}timeout/.test(dispatcher.describe()), 'the route has the behavior of the base class');

    dispatcher.remove(handler);
    await fails(() => dispatcher.check(), Mediator.Error, /Command/);
});

await run();
