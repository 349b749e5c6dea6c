// SPDX-License-Identifier: LGPL-2.1-or-later

import Gio from 'gi://Gio';

import Mediator from '../../../introspection/js/mediator.js';
import {collect, collectUntil, equal, fails, failsWith, failure, idle, run, runClock, same, test} from './harness.js';
import {serve} from './serve.js';

async function readAll(items) {
    const all = [];

    for await (const item of items)
        all.push(item);

    return all;
}

/** A dispatcher whose `count` counts up to its request, and writes what it does in `log`. */
function serveCounter(log) {
    return serve({
        async* count(last) {
            try {
                for (let number = 1; number <= last; number++) {
                    log.push(number);
                    yield await number;
                }
            } finally {
                log.push('closed');
            }
        },
    });
}

test('/streams/items-travel-whole', async () => {
    const items = [undefined, null, 0, 'a\0b', {}, (function* () {}()), new Error()];
    const dispatcher = serve({
        * blocking() {
            yield* items;
        },
        async* later() {
            for (const item of items)
                yield await collect() ?? item;
        },
    });

    for (const read of [
        [...dispatcher.requestSync('blocking')],
        await readAll(dispatcher.stream('blocking')),
        await readAll(await dispatcher.request('later')),
    ])
        equal(read.map(item => items.indexOf(item)), [...items.keys()]);
});

test('/streams/leaving-the-loop-closes-the-generator', async () => {
    const log = [];

    for await (const number of serveCounter(log).stream('count', Infinity)) {
        await idle();
        if (number === 2)
            break;
    }
    await idle();
    equal(log, [1, 2, 'closed']);
});

/** A dispatcher whose `count` has a clean-up that waits, and then throws its request, if any. */
function serveSlowCloser(log) {
    return serve({
        async* count(error, call) {
            try {
                yield* [1, 2, 3];
            } finally {
                await call.sleep(10);
                log.push('closed');
                if (error)
                    await Promise.reject(error);
            }
        },
    });
}

test('/streams/a-loop-waits-for-the-clean-up', async () => {
    const [log, broken] = [[], new Error('broken')];
    const dispatcher = serveSlowCloser(log);
    const readOne = async error => {
        for await (const number of dispatcher.stream('count', error))
            return number;

        return null;
    };

    await readOne();
    same(log.length, 1);
    same(await failure(readOne(broken)), broken);
    same(log.length, 2);

    const mapped = (await dispatcher.request('count')).map(() => Promise.reject(broken));

    same(await failure(readAll(mapped)), broken);
    same(log.length, 3);
    equal(await readAll((await dispatcher.request('count')).addBehavior(() => {})), []);
    same(log.length, 4);

    dispatcher.addBehavior('*', async function* (_, call) {
        yield* await call.next();
    });
    await readOne();
    same(log.length, 5);
});

test('/streams/a-drain-waits-for-the-clean-up', async () => {
    const log = [];
    const dispatcher = serveSlowCloser(log);

    (await dispatcher.request('count')).close();
    await dispatcher.drain();
    equal(log, ['closed']);
});

test('/streams/a-timeout-frees-the-reader-of-a-generator-that-hangs', async () => {
    let [arrive, closed] = [null, false];
    const dispatcher = serve({
        async* work() {
            try {
                yield 1;
                yield await new Promise(resolve => arrive = resolve);
            } finally {
                await idle();
                closed = true;
            }
        },
    });
    const stream = await dispatcher.request('work');

    stream.addBehavior(Mediator.resilient(new Mediator.Timeout({afterMs: 100})));
    await fails(readAll(stream), Mediator.Refused);
    arrive(2);
    await dispatcher.drain();
    same(closed, true);
});

test('/streams/dropping-one-closes-the-generator', async () => {
    const log = [];
    const dispatcher = serveCounter(log);

    await dispatcher.request('count', Infinity).then(() => {});
    await collectUntil(() => log.includes('closed'), 'it has been closed');
});

test('/streams/reads-queue', async () => {
    const items = serveCounter([]).stream('count', 2);

    equal(await Promise.all([items.next(), items.next(), items.next()]),
        [{value: 1, done: false}, {value: 2, done: false}, {done: true}]);
});

test('/streams/are-retried-only-until-the-first-item', async () => {
    const broken = new Error('halfway');
    const read = [];
    const dispatcher = serve({
        async* work(_, call) {
            if (await call.attempt < 3)
                throw new Error('at first');
            yield [call.attempt, call.getItem('user')];
            yield [call.attempt, call.kind, call.key, await call.request('other')];
            throw broken;
        },
        other: () => 'nested',
    });

    dispatcher.addBehavior('*', Mediator.resilient(new Mediator.Retry({maxAttempts: 9, backoff: 'none'})));
    same(await failure(async () => {
        for await (const item of dispatcher.stream('work', 0, {key: 'k', items: {user: 'ann'}}))
            read.push(item);
    }), broken);
    equal(read, [[3, 'ann'], [3, 'work', 'k', 'nested']]);
});

test('/streams/cancelling-reaches-a-later-read', async () => {
    const cancellable = new Gio.Cancellable();
    const dispatcher = serve({
        async* work(_, call) {
            yield 1;
            await call.sleep(600000);
        },
    });
    const items = dispatcher.stream('work', 0, {cancellable});

    await items.next();
    idle().then(() => cancellable.cancel());
    await failsWith(items.next(), Gio.IOErrorEnum.CANCELLED);
    await dispatcher.drain();
});

test('/streams/one-that-comes-too-late-is-closed-at-once', async () => {
    const clock = new Mediator.ManualClock();
    let [arrive, closed] = [null, false];
    const dispatcher = serve({
        async* work() {
            try {
                yield await new Promise(resolve => arrive = resolve);
            } finally {
                closed = true;
            }
        },
    }, clock);

    dispatcher.addBehavior('*', Mediator.resilient(new Mediator.Timeout({afterMs: 10})));
    await Promise.all([fails(dispatcher.request('work'), Mediator.Refused), runClock(clock)]);
    arrive(1);
    await idle();
    same(closed, true);
});

test('/streams/behaviors-wrap-them', async () => {
    const log = [];
    const dispatcher = serveCounter(log);

    dispatcher.addBehavior('*', async function* (last, call) {
        for await (const number of await call.next(last + 1))
            yield* [number, -number];
    });
    dispatcher.addBehavior('*', async (_, call) => (await call.next()).map(n => n === 2 ? undefined : 10 * n));

    equal(await readAll(dispatcher.stream('count', 2)), [10, -10, 30, -30]);
    equal(log, [1, 2, 3, 'closed']);
});

test('/streams/nested-one-is-passed-on', async () => {
    const dispatcher = serveCounter([]);

    dispatcher.handle('outer', (last, call) => call.request('count', last));
    equal(await readAll(dispatcher.stream('outer', 2)), [1, 2]);
});

test('/streams/timeout-limits-each-read', async () => {
    const dispatcher = serve({
        async* work(_, call) {
            yield 1;
            await call.sleep(600000);
        },
    });
    const stream = await dispatcher.request('work');

    stream.addBehavior(Mediator.resilient(new Mediator.Timeout({afterMs: 20})));
    same((await fails(readAll(stream), Mediator.Refused)).reason, 'timeout');
    same(stream.closed, true);
});

test('/streams/mistakes-are-errors', async () => {
    const dispatcher = serveCounter([]);

    dispatcher.handle('plain', () => [1]);
    await fails(readAll(dispatcher.stream('plain')), Mediator.Error, /generator/);
    await failsWith(() => dispatcher.requestSync('count', 1), Gio.IOErrorEnum.WOULD_BLOCK);

    const stream = await dispatcher.request('count', 2);

    await failsWith(() => [...stream], Gio.IOErrorEnum.WOULD_BLOCK);
    await dispatcher.drain();
});

await run();
