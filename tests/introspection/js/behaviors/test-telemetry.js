// SPDX-License-Identifier: LGPL-2.1-or-later

import GObject from 'gi://GObject';

import Mediator from '../../../../introspection/js/mediator.js';
import {check, collect, equal, raise, run, same, test} from '../harness.js';
import {serve} from '../serve.js';

const TRACE_ID = '0123456789abcdef0123456789abcdef';
const trace = {traceparent: `00-${TRACE_ID}-0123456789abcdef-01`, tracestate: 'shop=1'};

test('/telemetry/spans-continue-the-senders-trace', async () => {
    const spans = [];
    const telemetry = new Mediator.Telemetry({observer: span => spans.push(span)});
    const dispatcher = serve({work: (_, call) => call.attempt < 2 ? raise(new URIError()) : call.trace});

    dispatcher.addTelemetry(telemetry);
    dispatcher.addBehavior('*', new Mediator.Retry({backoff: 'none'}));

    const headers = await dispatcher.request('work', 0, {trace});
    const [first, second, send] = spans;

    equal(headers, {traceparent: `00-${TRACE_ID}-${second.spanId}-01`, tracestate: 'shop=1'});
    equal([first.attempt, first.outcome, first.errorType, first.parentId], [1, 'error', 'URIError', send.spanId]);
    equal([send.traceId, send.attempts, send.events.map(({name}) => name)], [TRACE_ID, 2, ['retry']]);
    check(Math.abs(send.endMs - Date.now()) < 600000, 'its times are those of a Date');
    same(telemetry.count_invocations('work', 'ok'), 1);
});

test('/telemetry/junk-header-is-no-trace', async () => {
    const dispatcher = serve({work: (_, call) => call.trace});

    for (const junk of [{}, {traceparent: null}, {traceparent: 'a\0b'}])
        equal(await dispatcher.request('work', 0, {trace: junk}), {});
});

test('/telemetry/class-may-keep-its-spans', async () => {
    const spans = [];
    const Keeper = GObject.registerClass({Implements: [Mediator.Observer]}, class Keeper extends GObject.Object {
        vfunc_span_ended(span) {
            spans.push(span);
        }
    });
    const dispatcher = serve({work: () => 1});

    dispatcher.addTelemetry(new Mediator.Telemetry({observer: new Keeper()}));
    await dispatcher.request('work');
    await collect();
    equal(spans.map(span => span.get_kind()), ['work', 'work']);
});

await run();
