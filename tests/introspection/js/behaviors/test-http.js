// SPDX-License-Identifier: LGPL-2.1-or-later

import GLib from 'gi://GLib';
import Gio from 'gi://Gio';
import Soup from 'gi://Soup?version=3.0';

import Mediator from '../../../../introspection/js/mediator.js';
import {equal, fails, failsWith, run, same, test} from '../harness.js';

const server = new Soup.Server();
let statuses = [];
let seen = [];

// Answers with the next status, and echoes the body. With none left it never answers.
server.add_handler(null, (_, message) => {
    seen.push(`${message.get_method()} ${message.get_request_headers().get_one('X-Shop')}`);
    if (statuses.length === 0) {
        message.pause();
        return;
    }

    message.set_status(statuses.shift(), null);
    message.set_response('application/json', Soup.MemoryUse.COPY, message.get_request_body().flatten().toArray());
});
server.listen_local(0, Soup.ServerListenOptions.IPV4_ONLY);

const url = server.get_uris()[0].to_string();

function expectAnswers(answers, settings) {
    [statuses, seen] = [answers, []];

    return Mediator.httpClient({retry: {backoff: 'none', maxAttempts: 3}, ...settings});
}

test('/http/retries-with-the-same-body', async () => {
    const client = await expectAnswers([503, 200]);
    const response = await client.fetch(url, {method: 'put', headers: {'X-Shop': 'a'}, body: '{"item": "té"}'});

    equal([response.ok, response.status, response.attempt, response.json()], [true, 200, 2, {item: 'té'}]);
    equal([response.headers.get('content-type'), response.headers.get('none')], ['application/json', null]);
    equal(seen, ['PUT a', 'PUT a']);
});

test('/http/post-is-repeated-only-if-idempotent', async () => {
    const client = await expectAnswers([503, 503, 201]);
    const response = await client.fetch(url, {method: 'POST'});

    equal([response.ok, response.status, response.text()], [false, 503, '']);
    same((await client.fetch(url, {method: 'POST', body: new Uint8Array(1), idempotent: true})).status, 201);
});

test('/http/last-rejected-response-is-on-the-error', async () => {
    const client = await expectAnswers([200, 201, 200, 200, 202]);

    same((await client.fetch(url, {validator: ({status}) => status === 201})).attempt, 2);

    const error = await fails(client.fetch(url, {validator: response => response.json()}), GLib.Error, /rejected/);

    equal([error.response.status, error.response.attempt, error.cause.name], [202, 3, 'SyntaxError']);
    await fails(client.fetch(url, {async validator() {}}), TypeError, /async/);
});

test('/http/open-circuit-is-refused', async () => {
    const client = await expectAnswers([500], {retry: {maxAttempts: 1}, breaker: {consecutiveFailures: 1}});

    await client.fetch(url);
    same((await fails(client.fetch(url), Mediator.Refused, /http/)).reason, 'circuit-open');
});

test('/http/stall-can-be-left', async () => {
    const client = await expectAnswers([]);

    await failsWith(client.fetch(url, {timeoutMs: 100}), Gio.IOErrorEnum.TIMED_OUT);
});

test('/http/own-pipeline-sees-exceptions', async () => {
    const pipeline = new Mediator.Pipeline(() => JSON.parse(''));

    await fails((await Mediator.httpClient({pipeline})).fetch(url), SyntaxError);
});

test('/http/bad-input-reaches-no-server', async () => {
    const client = await expectAnswers([200]);

    for (const address of ['/relative', 'http://', 'file:///tea', undefined])
        await fails(client.fetch(address), TypeError, /address/);
    for (const options of [{method: 'GET /'}, {headers: {a: 'b\r\nc: d'}}, {headers: {'a:': 'b'}}])
        await fails(client.fetch(url, options), TypeError, /one word/);
    await fails(client.fetch(url, {body: {}}), TypeError, /body/);
    await fails(client.fetch(url, {bdy: ''}), TypeError, /bdy/);
    equal(seen, []);
});

test('/http/download-moves-on-checks-and-reports', async () => {
    const data = new Uint8Array(100000).map((_, index) => index);
    const sha256 = GLib.compute_checksum_for_data(GLib.ChecksumType.SHA256, data);
    const folder = Gio.File.new_for_path(GLib.dir_make_tmp(null));
    const file = folder.get_child('data');
    const client = await expectAnswers([404, 404]);
    let heard;

    server.add_handler('/data', (_, message) => {
        message.set_status(200, null);
        message.set_response('application/octet-stream', Soup.MemoryUse.COPY, data);
    });

    await fails(client.download(url, file), GLib.Error, /404/);
    await fails(client.download(`${url}data`, file, {sha256: '0'.repeat(64)}), GLib.Error);
    await fails(client.download([], file), GLib.Error);
    await fails(client.download('no address', file), GLib.Error);
    await fails(client.download(url, 7), TypeError, /destination/);
    same(file.query_exists(null), false);

    await client.download([url, `${url}data`], file.get_path(), {sha256, progress: (...report) => heard = report});
    same(new GLib.Bytes(file.load_contents(null)[1]).equal(new GLib.Bytes(data)), true);
    equal(heard, [data.length, data.length]);
    file.delete(null);
    folder.delete(null);
});

test('/http/body-can-be-a-stream', async () => {
    Gio._promisify(Gio.OutputStream.prototype, 'splice_async');

    const client = await expectAnswers([503, 200]);
    const response = await client.fetch(url, {method: 'PUT', body: 'tea', stream: true});
    const memory = Gio.MemoryOutputStream.new_resizable();

    await fails(() => response.text(), TypeError, /stream/);
    same(await memory.splice_async(response.stream, Gio.OutputStreamSpliceFlags.CLOSE_SOURCE, 0, null), 3);
});

test('/http/close-cancels-and-refuses', async () => {
    const client = await expectAnswers([]);
    const pending = client.fetch(url);

    client.close();
    await failsWith(pending, Gio.IOErrorEnum.CANCELLED);
    await fails(client.fetch(url), GLib.Error);
});

await run();
server.disconnect();
