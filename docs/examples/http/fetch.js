// SPDX-License-Identifier: LGPL-2.1-or-later

// Fetches from a server that is busy, then answers nonsense, then works.

import Gio from 'gi://Gio';
import MediatorSoup from 'gi://MediatorSoup?version=1.0';
import Soup from 'gi://Soup?version=3.0';

const ANSWERS = [[503, 'busy'], [200, '3.50'], [200, '<html>'], [200, '4.00']];

const server = new Soup.Server();
server.add_handler(null, (_server, message) => {
    const [status, body] = ANSWERS.shift();

    message.set_status(status, null);
    message.set_response('text/plain', Soup.MemoryUse.COPY, body);
});
server.listen_local(0, Soup.ServerListenOptions.IPV4_ONLY);
const address = server.get_uris()[0].to_string();
const textOf = answer => new TextDecoder().decode(answer.get_body().toArray());

Gio._promisify(MediatorSoup.Client.prototype, 'send_async');

const client = new MediatorSoup.Client();
const response = await client.send_async(Soup.Message.new('GET', address), null, null);
print(response.get_status(), textOf(response));

Gio._promisify(MediatorSoup.Client.prototype, 'send_full_async');

const request = MediatorSoup.Request.new(Soup.Message.new('GET', address), null);
request.set_validator(answer => !textOf(answer).startsWith('<'));
const checked = MediatorSoup.Response.from_outcome(await client.send_full_async(request, null, null));

server.disconnect();
if (textOf(response) !== '3.50' || textOf(checked) !== '4.00')
    throw new Error('The second attempts should have answered');
