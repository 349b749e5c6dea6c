// SPDX-License-Identifier: LGPL-2.1-or-later

// GJS logs a critical instead of making a call during a collection, and the suite makes that fatal.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import Mediator from '../../../introspection/js/mediator.js';
import {
    check, collectTracked, collectUntil, equal, fails, failsWith, idle, raise, run, same, test, track,
} from './harness.js';
import {serve} from './serve.js';

/** The names of the library's sources on the main context. */
function listSources() {
    const context = GLib.MainContext.default();
    const last = GLib.idle_add(GLib.PRIORITY_LOW, () => GLib.SOURCE_REMOVE);

    return Array.from({length: last - 1}, (_, index) => context.find_source_by_id(index + 1)?.get_name() ?? '')
        .filter(name => name.includes('mediator'));
}

for (const [how, handler] of Object.entries({
    'a-promise-that-never-settles': () => new Promise(() => {}),
    'one-that-took-its-cancellable': (_, call) => new Promise(() => call.cancellable),
})) {
    test(`/lifetime/crashed-is-${how}`, async () => {
        const dispatcher = serve({work: handler});
        let error;

        dispatcher.addBehavior('*', async (_, call) => await call.next());
        dispatcher.request('work').catch(caught => error = caught);
        await collectUntil(() => error !== undefined, 'the send has ended');
        check(error.matches(Mediator.Error, Mediator.Error.CRASHED), `“${error}” is a crash`);
    });
}

test('/lifetime/send-outlives-its-dispatcher', async () => {
    let finish;
    const answer = serve({work: () => new Promise(resolve => finish = resolve)}).request('work');
    let rounds = 0;

    await collectUntil(() => rounds++ >= 3, 'it has been collected');
    finish(1);
    same(await answer, 1);
});

test('/lifetime/retried-exceptions-are-freed-with-their-send', async () => {
    const dispatcher = serve({work: (_, {attempt}) => attempt < 3 ? raise(track(new Error('again'))) : attempt});

    dispatcher.addBehavior('*', new Mediator.Retry({backoff: 'none'}));
    same(await dispatcher.request('work'), 3);
    await collectTracked('no exception is alive');
});

test('/lifetime/dropped-dispatcher-is-collected', async () => {
    await (async () => {
        const dispatcher = track(serve({work: track(() => 1)}));

        dispatcher.addBehavior('*', Mediator.resilient(new Mediator.Retry({when: track(() => false)})));
        await dispatcher.request('work');
    })();
    await collectTracked('it is gone with its steps');
});

for (const [how, release] of Object.entries({
    remove: (dispatcher, id) => dispatcher.remove(id),
    close: dispatcher => dispatcher.close(),
    drain: dispatcher => dispatcher.drain(),
    dispose: dispatcher => dispatcher.native.run_dispose(),
})) {
    test(`/lifetime/${how}-frees-a-handler-that-holds-its-dispatcher`, async () => {
        await (async () => {
            const dispatcher = track(serve({}));
            const id = dispatcher.handle('work', track(() => dispatcher.closed));

            await dispatcher.request('work');
            await release(dispatcher, id);
        })();
        await collectTracked('both are gone');
    });
}

test('/lifetime/close-leaves-nothing-running', async () => {
    const started = [];
    const step = body => async (request, call) => started.push(call.kind) && await body(request, call);
    const retry = new Mediator.Retry({backoff: 'constant', delayMs: 20000});
    const dispatcher = serve({
        sleeps: step((_, call) => call.sleep(600000)),
        retries: step(() => raise(new Error())),
        queues: step((_, call) => call.sleep(600000)),
        paced: step(() => 1),
    });

    Mediator.listen(retry, ({name}) => started.push(name));
    dispatcher.addBehavior('*', Mediator.resilient(retry, new Mediator.Timeout({afterMs: 600000})));
    dispatcher.addBehavior('sleeps', new Mediator.Hedge({delayMs: 500000}));
    dispatcher.addBehavior('queues', new Mediator.Bulkhead({limit: 1, queue: 1}));
    dispatcher.addBehavior('paced', new Mediator.RateLimit({permits: 1, perMs: 500000}));
    await dispatcher.request('paced');

    const answers = ['sleeps', 'retries', 'queues', 'queues', 'paced'].map(kind =>
        failsWith(dispatcher.request(kind, {}), Gio.IOErrorEnum.CANCELLED));

    await idle();
    check(Mediator.Clock.get_default().count_timers() > 0, 'the waits have timers');

    const before = [...started];

    dispatcher.close();
    await Promise.all(answers);
    same((await fails(dispatcher.request('paced'), Mediator.Refused)).reason, 'closed');
    await idle();

    equal(started, before);
    same(Mediator.Clock.get_default().count_timers(), 0);

    // A context has one for all its timers, which sleeps while there is none.
    equal(listSources(), ['[mediator] scheduler']);
});

test('/lifetime/drain-can-be-given-up', async () => {
    const cancellable = new Gio.Cancellable();
    const dispatcher = serve({work: (_, call) => call.sleep(600000)});
    const answer = failsWith(dispatcher.request('work'), Gio.IOErrorEnum.CANCELLED);
    const drained = dispatcher.drain({cancellable});

    cancellable.cancel();
    await failsWith(drained, Gio.IOErrorEnum.CANCELLED);
    dispatcher.close();
    await answer;
});

await run();
