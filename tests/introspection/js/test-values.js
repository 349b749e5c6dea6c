// SPDX-License-Identifier: LGPL-2.1-or-later

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Helper from 'gi://Helper';
import System from 'system';

import Mediator from '../../../introspection/js/mediator.js';
import {check, collect, equal, fails, run, same, test} from './harness.js';
import {serve} from './serve.js';

class Order {
    #secret = 7;

    get secret() {
        return this.#secret;
    }
}

const VALUES = [
    undefined, null, true, false, 0, -0, 1.5, NaN, -Infinity, 2 ** 31, -(2 ** 31), 2 ** 53, 2n ** 80n, '', 'tea ☕',
    'a\0b', '\uD800', Symbol('s'), [], [1, [2]], {}, Object.create(null), Object.freeze({a: 1}), new Order(), new Map(),
    new Uint8Array(3), new Date(), () => {}, Order, new Error('a value'), new Proxy({}, {}), new Gio.Cancellable(),
    new GLib.Bytes([1]),
];

test('/values/travel-whole', async () => {
    const dispatcher = serve({echo: request => request, later: async request => await request});

    dispatcher.addBehavior('later', async (_, call) => await call.next());
    for (const value of VALUES) {
        same(dispatcher.requestSync('echo', value), value);
        same(await dispatcher.request('later', value), value);
    }
});

test('/values/travel-whole-as-items-and-fallbacks', async () => {
    const dispatcher = serve({item: (_, call) => call.getItem('it')});

    for (const value of VALUES.slice(1)) {
        same(await dispatcher.request('item', 0, {items: {it: value}}), value);
        same(new Mediator.Pipeline(new Mediator.Fallback({value})).executeSync(() => JSON.parse('')), value);
    }
});

test('/values/revoked-proxy-is-a-request-too', () => {
    const {proxy, revoke} = Proxy.revocable({}, {});

    revoke();
    same(serve({work: request => request === proxy}).requestSync('work', proxy), true);
});

test('/values/c-sees-its-own-types', () => {
    const dispatcher = serve({type: Helper.new_describer()});
    const requests = [undefined, true, 1.5 * 2, 1.5, 'a', new GLib.Variant('i', 1), new Gio.Cancellable(), {}];

    equal(requests.map(request => dispatcher.requestSync('type', request)),
        ['none', 'gboolean', 'gint', 'gdouble', 'gchararray', 'GVariant', 'GCancellable', 'MediatorGjsForeign']);
});

test('/values/number-takes-the-declared-type', async () => {
    const dispatcher = serve({type: Helper.new_describer(), double: number => 2 * number});

    dispatcher.declare('type', {requestType: GObject.TYPE_UINT64});
    dispatcher.declare('double', {requestType: GObject.TYPE_DOUBLE, responseType: GObject.TYPE_UINT});
    dispatcher.addBehavior('double', (request, call) => call.proceed(request + 1));

    same(await dispatcher.request('type', 2 ** 40), 'guint64');
    same(await dispatcher.request('double', 2 ** 30), 2 ** 31 + 2);
    for (const [kind, misfit] of [['type', -1], ['type', 0.5], ['type', NaN], ['double', 0.25], ['double', 2 ** 31]])
        same((await fails(dispatcher.request(kind, misfit), Mediator.Error)).code, Mediator.Error.MISMATCHED);
});

test('/values/boxed-request-from-c-reaches-a-step', () => {
    const {native} = serve({size: bytes => bytes.get_size()});

    same(native.send_full('size', new GLib.Bytes(new Uint8Array(3)), null, null).get_value(), 3);
});

test('/values/variant-is-checked', async () => {
    const dispatcher = serve({size: request => new GLib.Variant('u', request.unpack().length)});

    dispatcher.declare('size', {requestSignature: 's', responseSignature: 'u'});
    same((await dispatcher.request('size', new GLib.Variant('s', 'tea'))).unpack(), 3);
    await fails(dispatcher.request('size', {}), Mediator.Error, /size/);
});

test('/values/class-routes-a-request', async () => {
    const Ping = GObject.registerClass(class Ping extends GObject.Object {});
    const dispatcher = serve({});

    dispatcher.handle(Order, order => order.secret);
    dispatcher.handle(Ping, (_, call) => call.key);

    same(await dispatcher.request(new Order()), 7);
    same(await dispatcher.request(new class extends Order {}()), 7);
    same(await dispatcher.request(new Ping(), {key: 'k'}), 'k');
});

for (const place of ['INLINE', 'THREAD_POOL']) {
    test(`/values/survive-while-only-c-holds-them/${place}`, async () => {
        const dispatcher = serve({swap: Helper.new_swapper(Mediator.RunFlags[place]), echo: request => request});

        await dispatcher.request('swap', {serial: [0]});
        for (let serial = 1; serial < 10; serial++) {
            await dispatcher.request('echo', {serial: 'takes any stand-in that is free'});
            await collect();
            equal(await dispatcher.request('swap', {serial: [serial]}), {serial: [serial - 1]});
        }
    });
}

test('/values/survive-collection-at-every-stage', async () => {
    const dispatcher = serve({
        work(request, call) {
            if (call.attempt < 3)
                throw new Error('again');

            return {sum: request.numbers.reduce((a, b) => a + b)};
        },
    });

    dispatcher.addBehavior('*', new Mediator.Retry({delayMs: 1, recover: collect}));
    dispatcher.addBehavior('*', (_, call) => {
        System.gc();
        call.proceed();
    });

    const answer = dispatcher.request('work', {numbers: [1, 2, 3]});

    await collect();
    equal(await answer, {sum: 6});
});

test('/values/many-at-once-are-not-mixed-up', async () => {
    const dispatcher = serve({work: async ({index}, call) => await call.sleep(index % 3) ?? {index}});

    for (let round = 0; round < 3; round++) {
        const answers = await Promise.all(Array.from({length: 500}, (_, index) => dispatcher.request('work', {index})));

        check(answers.every(({index}, position) => index === position), 'each sender has its own answer');
    }
});

test('/values/c-refuses-an-unrooted-object', () => {
    const {native} = serve({echo: request => request});
    const value = new GObject.Value();

    value.init(GObject.TYPE_JSOBJECT);
    check(/mediator\.js/.test(native.send_full('echo', value, null, null).get_error().message), 'it names the cure');
});

await run();
