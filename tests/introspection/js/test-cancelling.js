// SPDX-License-Identifier: LGPL-2.1-or-later

import Gio from 'gi://Gio';

import Mediator from '../../../introspection/js/mediator.js';
import {equal, fails, failsWith, failure, idle, raise, run, runClock, same, test} from './harness.js';
import {serve} from './serve.js';

const {CANCELLED, TIMED_OUT, WOULD_BLOCK} = Gio.IOErrorEnum;

test('/cancelling/promise-hears-it-though-an-answer-came', async () => {
    const value = {};
    const dispatcher = serve({work: () => value, fail: () => raise(new Error())});
    const pipeline = Mediator.standard();

    dispatcher.subscribe('event', () => {});
    for (const [start, expected] of [
        [options => dispatcher.request('work', 0, options), value],
        [options => pipeline.execute(() => value, options), value],
        [options => dispatcher.request('fail', 0, options), undefined],
        [options => dispatcher.request('missing', 0, options), undefined],
        [options => dispatcher.publish('event', 0, options), undefined],
    ]) {
        const cancellable = new Gio.Cancellable();
        const answer = start({cancellable});

        cancellable.cancel();

        const error = await fails(answer, Gio.IOErrorEnum);

        same(error.code, CANCELLED);
        same(error.value, expected);
    }
});

test('/cancelling/blocking-send-gives-the-value', () => {
    const cancellable = new Gio.Cancellable();

    same(serve({work: () => cancellable.cancel() ?? 1}).requestSync('work', 0, {cancellable}), 1);
});

test('/cancelling/read-closes-the-stream-and-carries-the-item', async () => {
    const cancellable = new Gio.Cancellable();
    const stream = await serve({
        * work() {
            yield* [1, 2, 3];
        },
    }).request('work');
    const items = stream.values({cancellable});

    await items.next();

    const second = items.next();

    cancellable.cancel();
    same((await failure(second)).value, 2);
    same(stream.closed, true);
    same((await items.next()).done, true);
});

test('/cancelling/deadline-leaves-a-handler-that-does-not-listen', async () => {
    const clock = new Mediator.ManualClock();
    let finish;
    const dispatcher = serve({work: () => new Promise(resolve => finish = resolve)}, clock);

    await Promise.all([failsWith(dispatcher.request('work', 0, {timeoutMs: 200}), TIMED_OUT), runClock(clock)]);
    finish(1);
    await dispatcher.drain();
});

test('/cancelling/behavior-cancels-one-run-and-goes-on', async () => {
    const dispatcher = serve({work: async (delay, call) => await call.sleep(delay) ?? delay});

    dispatcher.addBehavior('*', async (_, call) => {
        const [slow, quick] = [call.next(600000), call.next(1)];

        slow.cancel();
        await failsWith(slow, CANCELLED);
        slow.cancel();

        return [await quick, await call.next(2), call.cancelled];
    });
    equal(await dispatcher.request('work'), [1, 2, false]);
});

test('/cancelling/sleep-ends-with-the-answer', async () => {
    const clock = new Mediator.ManualClock();
    let sleep;

    await serve({work: (_, call) => Promise.race([sleep = call.sleep(600000), 1])}, clock).request('work');
    same(clock.count_timers(), 0);
    await failsWith(sleep, CANCELLED);
});

test('/cancelling/step-cannot-return-its-own-drain', async () => {
    for (const add of ['handle', 'addBehavior', 'before', 'after']) {
        const dispatcher = serve({work: async (_, call) => await call.sleep(20) ?? 'finished'});
        const other = dispatcher.request('work');

        if (add !== 'handle')
            dispatcher.handle('quit', () => 1);
        dispatcher[add]('quit', () => dispatcher.drain());

        await failsWith(dispatcher.request('quit'), WOULD_BLOCK);
        same(dispatcher.closed, true);
        same(await other, 'finished');
        await dispatcher.drain();
    }
});

for (const [how, makeQuit] of Object.entries({
    'and-go-on': (dispatcher, hear) => async (isLast, call) => {
        if (isLast)
            hear(dispatcher.drain());
        await call.sleep(50);
    },
    'in-a-helper': (dispatcher, hear) => async (_, call) => {
        const shutDown = async () => await dispatcher.drain();

        await idle();
        hear(shutDown());
        await call.sleep(50);
    },
    'in-a-promise-callback': (dispatcher, hear) => async (_, call) => {
        hear(idle().then(() => dispatcher.drain()));
        await call.sleep(50);
    },
    'and-wait-only-a-while': (dispatcher, hear) => async (isLast, call) => {
        const shutDown = async () => await dispatcher.drain();
        const waitAWhile = async drain => hear(drain) && await Promise.race([drain, call.sleep(20)]);

        if (isLast)
            await waitAWhile(shutDown());
    },
    'beside-other-calls-of-itself': (dispatcher, hear) => async (isLast, call) => {
        await call.sleep(isLast ? 1 : 50);
        if (isLast)
            hear(dispatcher.drain());
    },
})) {
    test(`/cancelling/step-may-start-its-own-drain/${how}`, async () => {
        const dispatcher = serve({});
        const endings = [];

        dispatcher.handle('quit', makeQuit(dispatcher, drain => endings.push(drain.then(() => 'drained', String))));
        await Promise.all([dispatcher.request('quit', false), dispatcher.request('quit', true)]);
        equal([...new Set(await Promise.all(endings))], ['drained']);
    });
}

test('/cancelling/only-a-slow-drain-logs-a-hint', async () => {
    const {setTimeout, log} = globalThis;
    const hints = [];
    const dispatcher = serve({work: () => new Promise(resolve => globalThis.log = hint => resolve(hints.push(hint)))});
    const work = dispatcher.request('work');

    globalThis.setTimeout = func => setTimeout(func, 200);
    try {
        await serve({}).drain();
        await Promise.all([dispatcher.drain(), work]);
        await new Promise(resolve => setTimeout(resolve, 20));
    } finally {
        Object.assign(globalThis, {setTimeout, log});
    }
    equal(hints.map(hint => hint.includes('drain() has waited 5 s')), [true]);
});

test('/cancelling/drain-may-run-under-a-pipeline', async () => {
    const dispatcher = serve({work: async (_, call) => await call.sleep(50) ?? 'finished'});
    const work = dispatcher.request('work');

    await Mediator.standard().execute(async () => await idle() ?? await dispatcher.drain());
    same(await work, 'finished');
});

test('/cancelling/callback-outside-a-step-may-wait-for-the-drain', async () => {
    const later = action => idle().then(action);
    const log = [];
    const own = serve({work: (_, call) => call.sleep(50).then(() => log.push('finished'))});
    const other = serve({stop: () => idle().then(() => own.drain())});

    await Promise.all([own.request('work'), other.request('stop'), later(() => own.drain().then(() => log.push(0)))]);
    equal(log, ['finished', 0]);
});

test('/cancelling/step-may-leave-the-drain-to-a-timeout', async () => {
    let drained;
    const dispatcher = serve({
        async quit(_, call) {
            setTimeout(() => drained = dispatcher.drain().then(() => 'drained'));
            await call.sleep(50);
        },
    });

    await dispatcher.request('quit');
    same(await drained, 'drained');
});

test('/cancelling/step-may-start-a-drain-or-await-another', async () => {
    const makeBusy = handlers => {
        const busy = serve({work: async (_, call) => await call.sleep(20) ?? 'finished', ...handlers});

        return [busy, busy.request('work')];
    };
    let drained;
    const [own, ownWork] = makeBusy({quit: () => void (drained = own.drain())});
    const [other, otherWork] = makeBusy();

    await own.request('quit');
    await serve({stop: () => other.drain()}).request('stop');
    await drained;
    await idle();
    equal([await ownWork, await otherWork], ['finished', 'finished']);
});

test('/cancelling/drain-is-refused-only-to-an-unanswered-step-of-its-own', async () => {
    const work = async (_, call) => await call.sleep(100) ?? 'finished';
    const [own, other] = [serve({work}), serve({work})];
    const stop = async dispatcher => await idle() ?? await dispatcher.drain() ?? 'drained';
    let stopping;

    own.handle('quit', () => void (stopping = stop(own)));

    const answers = [own.request('work'), other.request('work'), serve({stop: () => stop(other)}).request('stop')];

    await own.request('quit');
    equal(await Promise.all([...answers, stopping]), ['finished', 'finished', 'drained', 'drained']);
});

await run();
