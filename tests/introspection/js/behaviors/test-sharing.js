// SPDX-License-Identifier: LGPL-2.1-or-later

// Coalesce, cache, latest and online. The library warns of each request that it cannot compare.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import GObject from 'gi://GObject';

import Mediator from '../../../../introspection/js/mediator.js';
import {equal, fails, failsWith, idle, run, runClock, same, test} from '../harness.js';
import {serve} from '../serve.js';

class Photo {
    constructor(id) {
        this.id = id;
    }
}

class Secret {
    #user;

    constructor(user) {
        this.#user = user;
    }

    get user() {
        return this.#user;
    }
}

const users = new WeakMap();

class CompiledSecret {
    constructor(user) {
        users.set(this, user);
    }
}

function serveCounted(...strategies) {
    let runs = 0;
    const dispatcher = serve({work: async () => await ++runs});

    dispatcher.handle(Photo, () => ++runs);
    dispatcher.addBehavior('*', Mediator.resilient(...strategies));

    return dispatcher;
}

const makeCache = settings => new Mediator.Cache({ttlMs: 600000, ...settings});

const makeDistinctRequests = () => [
    undefined, null, 0, -0, 1, 1n, '1', true, NaN, 'a\0b', 'a\0c', '\uD800', '\uD801', [], {}, Object.create(null),
    [undefined], Array(1), [null], [0], [-0], [1], [1n], ['1'], [[1]], [1, 2], [2, 1], ['1,2'], {0: 1, length: 1},
    {id: 1}, {id: undefined}, {id: 1, more: {deep: [1]}}, {id: 1, more: {deep: [2]}}, new Photo(1), new Photo(2),
    new Map([[1, 2]]), new Map([[2, 1]]), new Set([[1, 2]]), new Date(0), new Date(1), Uint8Array.of(),
    Uint8Array.of(1), Int8Array.of(1),
    Uint8Array.of(0, 2).subarray(1), Uint8Array.of(1).buffer, [new GLib.Bytes([1])],
    [new GLib.Bytes([2])], [new GLib.Variant('i', 1)], [new GLib.Variant('u', 1)], new GLib.Variant('i', 1),
    ['a\0b'], ['a\0c'], ['\uD800'], ['\uD801'], {'a\0b': 1}, {'a\0c': 1}, {a: '', b: ''}, {a: ',1"b"0"'},
    [Gio.File.new_for_path('/a')], [Gio.File.new_for_path('/b')], [GLib.Uri.parse('file:///a', 0)],
];

test('/sharing/requests-compare-by-type-and-content', async () => {
    const dispatcher = serveCounted(makeCache());
    const ask = () => Promise.all(makeDistinctRequests().map(request => dispatcher.request('work', request)));
    const numbers = makeDistinctRequests().map((_, index) => index + 1);

    equal(await ask(), numbers);
    equal(await ask(), numbers);
    same(await dispatcher.request('work', {a: 1, b: 2}), await dispatcher.request('work', {b: 2, a: 1}));
});

test('/sharing/request-counts-as-it-was-when-sent', async () => {
    const dispatcher = serveCounted(new Mediator.Coalesce());
    const request = {};

    equal(await Promise.all([1, 2, 1].map(page => dispatcher.request('work', Object.assign(request, {page})))),
        [1, 2, 1]);
});

test('/sharing/hidden-content-is-never-shared', async () => {
    const loop = {};
    let doubled = [];

    loop.self = loop;
    for (let level = 0; level < 60; level++)
        doubled = [doubled, doubled];

    for (const request of [
        new Secret('ann'), new class extends Secret {}('ann'), {callback() {}}, [Symbol('s')], {[Symbol('s')]: 1},
        Object.defineProperty({}, 'now', {get: Date.now}), Object.create({inherited: 1}), new WeakMap(), /a/,
        [new Gio.Cancellable()], loop, doubled, new CompiledSecret('ann'),
    ]) {
        const dispatcher = serveCounted(makeCache());

        equal([await dispatcher.request('work', request), await dispatcher.request('work', request)], [1, 2]);
    }
});

test('/sharing/items-and-keys-keep-users-apart', async () => {
    const dispatcher = serveCounted(makeCache());
    const as = user => ({items: {user: {name: user}}});

    equal(await Promise.all([as('ann'), as('bob'), as('ann'), {key: 'k'}].map(options =>
        dispatcher.request('work', {id: 1}, options))), [1, 2, 1, 3]);
});

test('/sharing/identity-replaces-the-request', async () => {
    const cache = makeCache({identity: ({id}) => id && {id}});
    const dispatcher = serveCounted(cache);
    const ask = id => dispatcher.request('work', {id, onDone() {}});

    equal([await ask(1), await ask(1), await ask(2), await ask(), await ask()], [1, 1, 2, 3, 4]);
    cache.invalidate('work', {id: 1});
    equal([await ask(1), await ask(2)], [5, 2]);
});

test('/sharing/invalidation-forgets-what-it-names', async () => {
    const cache = makeCache();
    const dispatcher = serveCounted(cache);
    const ask = async () => [
        await dispatcher.request('work', {id: 1}), await dispatcher.request('work', {id: 2}),
        await dispatcher.request(new Photo(1)),
    ];

    equal(await ask(), [1, 2, 3]);
    cache.invalidate('work', {id: 2});
    equal(await ask(), [1, 4, 3]);
    cache.invalidate(new Photo(1));
    equal(await ask(), [1, 4, 5]);
    cache.invalidate('work');
    equal(await ask(), [6, 7, 5]);
    cache.invalidate();
    equal(await ask(), [8, 9, 10]);
    await fails(() => cache.invalidate(Photo), TypeError, /kind/);
});

test('/sharing/invalidation-finds-a-number-of-a-declared-type', async () => {
    const cache = makeCache();
    const dispatcher = serveCounted(cache);

    dispatcher.declare('work', {requestType: GObject.TYPE_UINT64});
    await dispatcher.request('work', 7);
    cache.invalidate('work', -7);
    same(await dispatcher.request('work', 7), 1);
    cache.invalidate('work', 7);
    same(await dispatcher.request('work', 7), 2);
});

test('/sharing/wrapped-function-counts-with-its-this-and-arguments', async () => {
    let runs = 0;
    const cache = makeCache();
    const pipeline = Mediator.resilient(cache);
    const [load, save] = [pipeline.wrap(() => ++runs), pipeline.wrap(() => ++runs)];
    const [ann, bob] = [{load}, {load}];

    equal(await Promise.all([load(1), load(2), load(1), save(1), ann.load(1), bob.load(1), ann.load(1)]),
        [1, 2, 1, 3, 4, 5, 4]);
    cache.invalidate(null, [1]);
    equal([await ann.load(1), await load(2)], [6, 2]);
});

test('/sharing/run-outlives-the-sender-that-started-it', async () => {
    const cancellable = new Gio.Cancellable();
    const dispatcher = serve({work: async ({id}, call) => await call.sleep(5) ?? {id}});

    dispatcher.addBehavior('*', Mediator.resilient(new Mediator.Coalesce()));

    const [first, ...others] = [{cancellable}, {}, {}].map(options => dispatcher.request('work', {id: 1}, options));

    cancellable.cancel();
    await failsWith(first, Gio.IOErrorEnum.CANCELLED);
    equal(await Promise.all(others), [{id: 1}, {id: 1}]);
});

test('/sharing/what-a-sender-does-to-its-answer-stays-its-own', async () => {
    const photo = new Photo(1);

    for (const strategy of [makeCache(), new Mediator.Coalesce()]) {
        const load = Mediator.resilient(strategy).wrap(async () =>
            await idle() ?? {rows: [[]], byId: new Map([[1, {}]]), bytes: Uint8Array.of(1), photo});
        const show = async () => {
            const page = await load();

            equal([page.rows, page.byId.get(1), page.bytes[0], page.user], [[[]], {}, 1, undefined]);
            same(page.photo, photo);
            page.rows[0].push('ann');
            page.user = page.byId.get(1).user = 'ann';
            page.bytes[0]++;
        };

        await Promise.all([show(), show(), show()]);
        await Promise.all([show(), show()]);
    }
});

test('/sharing/copy-keeps-unusual-properties', async () => {
    const makeAnswer = () => Object.defineProperties(JSON.parse('{"__proto__": 1, "toString": 2, "plain": 3}'), {
        fixed: {value: 4, enumerable: true, configurable: true},
        hidden: {value: 5, writable: true, configurable: true},
        kept: {value: 6, writable: true, enumerable: true},
        holes: {value: Array(2), writable: true, enumerable: true, configurable: true},
    });
    const load = Mediator.resilient(makeCache()).wrap(makeAnswer);

    await load();
    equal(Object.getOwnPropertyDescriptors(await load()), Object.getOwnPropertyDescriptors(makeAnswer()));
});

test('/sharing/refresh-keeps-the-request-that-was-sent', async () => {
    const clock = new Mediator.ManualClock();
    const [query, seen] = [{user: 'ann'}, []];
    const cache = makeCache({ttlMs: 10, staleWhileRevalidateMs: 600000});
    const load = Mediator.resilient({clock}, cache).wrap(async request => {
        while (seen.length > 0 && query.user === 'ann')
            await idle();
        seen.push(request.user);
    });

    await load(query);
    clock.advance(20);
    await load(query);
    query.user = 'bob';
    while (seen.length < 2)
        await idle();
    equal(seen, ['ann', 'ann']);
});

test('/sharing/latest-answers-only-the-last', async () => {
    const clock = new Mediator.ManualClock();
    const searched = [];
    const dispatcher = serve({search: text => searched.push(text) && text}, clock);

    dispatcher.addBehavior('*', Mediator.resilient(new Mediator.Latest({debounceMs: 150})));

    const answers = Promise.all(['t', 'te', 'tea'].map(text =>
        dispatcher.request('search', text).catch(({code}) => code)));

    await runClock(clock);
    equal(await answers, [Gio.IOErrorEnum.CANCELLED, Gio.IOErrorEnum.CANCELLED, 'tea']);
    equal(searched, ['tea']);
});

const Monitor = GObject.registerClass({
    Implements: [Gio.Initable, Gio.NetworkMonitor],
    Properties: Object.fromEntries(['network-available', 'network-metered', 'connectivity'].map(name =>
        [name, GObject.ParamSpec.override(name, Gio.NetworkMonitor)])),
}, class extends GObject.Object {
    static available = false;

    get networkAvailable() {
        return Monitor.available;
    }

    get networkMetered() {
        return false;
    }

    get connectivity() {
        return Monitor.available ? Gio.NetworkConnectivity.FULL : Gio.NetworkConnectivity.LOCAL;
    }
});

test('/sharing/online-waits-for-the-network', async () => {
    const monitor = new Monitor();
    let answer;
    const waiting = serveCounted(new Mediator.Online({monitor})).request('work').then(value => answer = value);

    same((await fails(serveCounted(new Mediator.Online({monitor, wait: false})).request('work'), Mediator.Refused))
        .reason, 'offline');
    await idle();
    same(answer, undefined);

    Monitor.available = true;
    monitor.notify('network-available');
    monitor.emit('network-changed', true);
    same(await waiting, 1);
});

await run();
