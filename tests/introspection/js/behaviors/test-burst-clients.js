// SPDX-License-Identifier: LGPL-2.1-or-later

// As test-burst.js, for the HTTP and D-Bus clients. Their servers run no JavaScript.

import Gio from 'gi://Gio';
import Soup from 'gi://Soup?version=3.0';

import Mediator from '../../../../introspection/js/mediator.js';
import {run, same, test} from '../harness.js';

const CALLS = 4000;
const pipeline = new Mediator.Pipeline();

async function checkAllEnd(call) {
    // Wrappers are slow to sweep, so that a collection takes several slices.
    const allocate = () => Array.from({length: 20}, () => [new Gio.Cancellable(), Array(400).fill(0)]);
    const ends = await Promise.all(Array.from({length: CALLS}, async () => await call() && allocate()));

    same(ends.filter(Boolean).length, CALLS);
}

test('/burst/every-d-bus-call-ends', () => {
    const name = 'org.freedesktop.DBus';
    const client = new Mediator.DBusClient(
        {connection: Gio.DBus.session, name, objectPath: '/org/freedesktop/DBus', interfaceName: name, pipeline});

    return checkAllEnd(async () => (await client.call('GetId')).get_type_string() === '(s)');
});

test('/burst/every-fetch-is-validated-and-ends', async () => {
    const client = await Mediator.httpClient({pipeline});
    const server = new Soup.Server();

    server.listen_local(0, Soup.ServerListenOptions.IPV4_ONLY);

    const url = server.get_uris()[0].to_string();
    let validated = 0;

    await checkAllEnd(async () => (await client.fetch(url, {validator: () => ++validated})).status === 404);
    same(validated, CALLS);
    server.disconnect();
});

await run();
