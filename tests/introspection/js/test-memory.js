// SPDX-License-Identifier: LGPL-2.1-or-later

import Helper from 'gi://Helper';

import Mediator from '../../../introspection/js/mediator.js';
import {check, collect, collectTracked, fails, raise, run, same, test, track} from './harness.js';
import {serve} from './serve.js';

async function measure() {
    await collectTracked('no request, answer or error is alive');
    await collect();

    return Helper.count_allocated();
}

/** Makes `total` sends through `send`, whose requests tell every third to fail. */
async function checkFlat(total, makeSend) {
    const send = makeSend(({serial}) => serial % 3 === 0 ? raise(track(new Error('third'))) : track({serial}));
    const isFailure = async serial => {
        try {
            await send(track({serial}));
            return false;
        } catch (error) {
            same(error.message, 'third');
            return true;
        }
    };
    let [failures, settled] = [0, 0];

    for (let serial = 1; serial <= total; serial++) {
        failures += await isFailure(serial);

        if (serial % (total / 50) === 0)
            await collect();
        if (serial === total / 5)
            settled = await measure();
    }

    same(failures, Math.floor(total / 3));

    const growth = await measure() - settled;

    print(`# ${growth} bytes more after ${total} sends than after ${total / 5}`);
    check(growth < 1e6, `memory is flat, not ${growth} bytes more`);
}

const makeFull = () => Mediator.resilient(
    new Mediator.Bulkhead({limit: 10}), new Mediator.Timeout({afterMs: 600000}),
    new Mediator.Retry({maxAttempts: 2, backoff: 'none'}), new Mediator.Breaker(),
    new Mediator.Timeout({name: 'each', afterMs: 600000}));

function under(dispatcher, ...behaviors) {
    behaviors.forEach(behavior => dispatcher.addBehavior('*', behavior));

    return dispatcher;
}

test('/memory/flat/async', () => checkFlat(100000, work => {
    const dispatcher = under(serve({work: async request => work(await request)}), makeFull());

    return request => dispatcher.request('work', request);
}));

test('/memory/flat/blocking', () => checkFlat(100000, work => {
    const dispatcher = under(serve({work}), makeFull());

    return request => dispatcher.requestSync('work', request);
}));

test('/memory/flat/behaviors-and-options', () => checkFlat(30000, work => {
    const dispatcher = under(serve({work: (request, call) => call.onCancel(() => call) && work(request)}),
        async (_, call) => await call.next(), new Mediator.Retry({when: () => false}));

    return request => dispatcher.request('work', request, {items: {request}});
}));

test('/memory/flat/streams', () => checkFlat(6000, work => {
    const dispatcher = under(serve({
        async* work(request) {
            yield track({});
            yield work(await request);
            yield 'never read';
        },
    }), makeFull());

    return async request => {
        for await (const {serial} of dispatcher.stream('work', request)) {
            if (serial !== undefined)
                break;
        }
    };
}));

test('/memory/flat/validation', async () => {
    const validation = Mediator.validation({name: {length: [1, 9]}, count: {range: [1, 9]}, tags: {required: true}},
        (_, call) => call.addViolation('name', 'taken', 'x'.repeat(1000)));
    const dispatcher = under(serve({work: () => 1}), validation);
    const sendMany = async () => {
        for (let i = 0; i < 1000; i++)
            await fails(dispatcher.request('work', {name: 'tea', count: 1, tags: new Array(1000)}), Mediator.Invalid);

        return measure();
    };
    const settled = await sendMany();
    const growth = await sendMany() - settled;

    check(growth < 5e5, `memory is flat, not ${growth} bytes more`);
});

await run();
