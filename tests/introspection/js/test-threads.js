// SPDX-License-Identifier: LGPL-2.1-or-later

// GJS logs a critical instead of making a call from another thread, and the suite makes that fatal.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Helper from 'gi://Helper';

import Mediator from '../../../introspection/js/mediator.js';
import {check, collectTracked, equal, failsWith, idle, raise, run, same, test, track} from './harness.js';
import {serve} from './serve.js';

function sendInThread({native}, kind) {
    return new Promise(resolve => {
        Helper.send_in_thread(native, kind, (_, result) => resolve(Helper.send_in_thread_finish(native, result)));
    });
}

test('/threads/steps-run-here-for-any-sender', async () => {
    const Doubler = GObject.registerClass({Implements: [Mediator.Behavior]}, class Doubler extends GObject.Object {
        vfunc_intercept(call) {
            return call.next((_, outcome) => call.return_int(2 * outcome.get_value()));
        }
    });
    const dispatcher = serve({work: async () => await 20, fail: () => raise(new RangeError('Too far'))});

    dispatcher.addBehavior('work', new Doubler());
    dispatcher.addBehavior('*', async (_, call) => await call.next() + 1);

    equal(await Promise.all(['work', 'fail', 'work'].map(kind => sendInThread(dispatcher, kind))),
        ['42', 'RangeError: Too far', '42']);
});

test('/threads/events-and-recovery-come-here', async () => {
    const heard = [];
    const retry = new Mediator.Retry({delayMs: 1, recover: () => void heard.push('recover')});
    const dispatcher = serve({work: (_, {attempt}) => attempt < 2 ? raise(new Error()) : attempt});

    Mediator.listen(retry, ({name}) => heard.push(name));
    dispatcher.addBehavior('*', retry);

    same(await sendInThread(dispatcher, 'work'), '2');
    await idle();
    equal(heard.sort(), ['recover', 'retry']);
});

// Until the loop starts, only the module keeps another thread from acquiring its context.
const early = {retry: new Mediator.Retry({backoff: 'none'}), dispatcher: serve({work: () => 1}), heard: []};

Mediator.listen(early.retry, ({name}) => early.heard.push(name));
early.dispatcher.addBehavior('*', Mediator.resilient({name: 'early'}, early.retry,
    new Mediator.Chaos({errorShare: 1})));
early.sent = sendInThread(early.dispatcher, 'work');
GLib.usleep(100000);

test('/threads/events-come-here-while-no-loop-runs', async () => {
    await early.sent;
    await idle();
    equal(early.heard, ['retry', 'retry', 'give-up']);
});

test('/threads/spans-come-here', async () => {
    const kinds = [];
    const dispatcher = serve({work: () => 1});

    dispatcher.addTelemetry(new Mediator.Telemetry({observer: ({kind}) => kinds.push(kind)}));
    await sendInThread(dispatcher, 'work');
    await idle();
    equal(kinds, ['work', 'work']);
});

test('/threads/predicate-fails-a-send-from-elsewhere', async () => {
    const dispatcher = serve({work: () => 1});

    dispatcher.addBehavior('*', new Mediator.Retry({when: () => false}));
    check((await sendInThread(dispatcher, 'work')).includes('another thread'), 'the error says why');
});

test('/threads/predicate-of-classes-works-anywhere', async () => {
    const dispatcher = serve({work: (_, {attempt}) => attempt < 2 ? raise(new TypeError()) : attempt});

    dispatcher.addBehavior('*', new Mediator.Retry({backoff: 'none', when: TypeError}));
    same(await sendInThread(dispatcher, 'work'), '2');
});

test('/threads/timeout-of-a-blocked-sender-is-told-here', async () => {
    const dispatcher = serve({work: async (_, call) => await call.sleep(600000)});

    dispatcher.addBehavior('*', Mediator.resilient({name: 'shop'}, new Mediator.Timeout({afterMs: 100})));
    check((await sendInThread(dispatcher, 'work')).includes('shop'), 'it timed out');
    await dispatcher.drain();
});

test('/threads/timeout-calls-no-listener-of-a-busy-handler', async () => {
    const pipeline = new Mediator.Pipeline(new Mediator.Timeout({afterMs: 50}));

    // Its value stands, since a blocking handler cannot be left.
    same(await pipeline.execute(call => {
        call.onCancel(() => {});
        Gio.Subprocess.new(['sleep', '0.3'], 0).wait(null);
        return 1;
    }), 1);
});

for (const [how, stop] of Object.entries({
    cancel: (_, cancellable) => Helper.cancel_in_thread(cancellable),
    close: ({native}) => Helper.close_in_thread(native),
})) {
    test(`/threads/${how}-from-elsewhere-is-told-here`, async () => {
        const cancellable = new Gio.Cancellable();
        const dispatcher = serve({work: (_, call) => call.sleep(600000)});
        const answer = dispatcher.request('work', {}, {cancellable});

        await idle();
        stop(dispatcher, cancellable);
        await failsWith(answer, Gio.IOErrorEnum.CANCELLED);
        await dispatcher.drain();
    });
}

test('/threads/what-is-dropped-elsewhere-is-freed', async () => {
    const dispatcher = serve({swap: Helper.new_swapper(Mediator.RunFlags.THREAD_POOL), work: track(() => 1)});

    await dispatcher.request('swap', track({}));
    Helper.close_in_thread(dispatcher.native);
    await collectTracked('the handler and the request are gone');
});

await run();
