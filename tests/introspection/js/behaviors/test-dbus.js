// SPDX-License-Identifier: LGPL-2.1-or-later

// A service and a client, both in JavaScript, on the private bus of dbus-run-session.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import Mediator from '../../../../introspection/js/mediator.js';
import {check, equal, fails, failsWith, run, same, test} from '../harness.js';
import {serve} from '../serve.js';

const NAME = 'org.example.Shop';
const PATH = '/org/example/Shop';
const INTERFACE = `<node><interface name="${NAME}">
    <method name="Echo"><arg type="s" direction="in"/><arg type="s" direction="out"/></method>
    <method name="Hang"/>
    <method name="Refuse"/>
</interface></node>`;

const connect = () => Gio.DBusConnection.new_for_address_sync(GLib.getenv('DBUS_SESSION_BUS_ADDRESS'),
    Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION, null, null);
const [connection, service] = [connect(), connect()];
const makeClient = pipeline =>
    new Mediator.DBusClient({connection, name: NAME, objectPath: PATH, interfaceName: NAME, pipeline});
const hung = [];
const dispatcher = serve({work: () => {}});

dispatcher.addBehavior('*', (_, call) => call.refuse('busy', 'Come back later', 60000));

const exported = Gio.DBusExportedObject.wrapJSObject(INTERFACE, {
    Echo: text => text,
    HangAsync: (_, invocation) => hung.push(invocation),
    RefuseAsync: (_, invocation) =>
        dispatcher.request('work').catch(error => invocation.return_gerror(Mediator.toDBusError(error))),
});

exported.export(service, PATH);

test('/dbus/call-waits-for-a-service-that-is-not-up-yet', async () => {
    const client = makeClient();
    const stop = Mediator.listen(client.pipeline.lookup('retry'), () => {
        stop();
        service.own_name(NAME, Gio.BusNameOwnerFlags.NONE, null, null);
    });

    equal((await client.call('Echo', new GLib.Variant('(s)', ['tea']), {replyType: '(s)'})).deepUnpack(), ['tea']);
});

test('/dbus/only-an-idempotent-call-is-repeated-after-a-timeout', async () => {
    const pipeline = Mediator.resilient(new Mediator.Retry({delayMs: 0}), new Mediator.Timeout({afterMs: 150}));
    const client = makeClient(pipeline);

    for (const [idempotent, calls] of [[false, 1], [true, 3]]) {
        same((await fails(client.call('Hang', null, {idempotent}), Mediator.Refused)).reason, 'timeout');
        await makeClient().call('Echo', new GLib.Variant('(s)', ['']));
        same(hung.splice(0).map(invocation => invocation.return_value(null)).length, calls);
    }
});

test('/dbus/refusal-keeps-its-details', async () => {
    const refusal = await fails(makeClient().call('Refuse'), Mediator.Refused);

    equal([refusal.message, refusal.reason, refusal.retryAfterMs], ['Come back later', 'busy', 60000]);
});

test('/dbus/mistakes-and-cancellation-are-errors', async () => {
    const client = makeClient();
    const cancellable = new Gio.Cancellable();

    cancellable.cancel();
    await failsWith(client.call('Hang', null, {cancellable}), Gio.IOErrorEnum.CANCELLED);
    await fails(client.call('Missing'), Gio.DBusError);
    await fails(client.call('Echo', ['tea']), TypeError, /Variant/);
    await fails(client.call('Echo', null, {replyType: '('}), TypeError, /replyType/);
    await fails(client.call('Echo', null, {idempotant: true}), TypeError, /idempotant/);
    await failsWith(client.call('No method'), Gio.IOErrorEnum.INVALID_ARGUMENT);
    await fails(() => new Mediator.DBusClient({path: PATH}), Mediator.BadSetting, /objectPath/);
    check(hung.length === 0, 'none of them reached the service');
});

await run();
[connection, service].forEach(each => each.close_sync(null));
