// SPDX-License-Identifier: LGPL-2.1-or-later

import Soup from 'gi://Soup?version=3.0';

import {expect} from './expect.js';
import Mediator from './mediator.js';

const server = new Soup.Server();
let requests = 0;

server.add_handler(null, (_, message) => {
    message.set_status(++requests < 3 ? 503 : 200, null);
    message.set_response('application/json', Soup.MemoryUse.COPY, new TextEncoder().encode('{"tea": 3}'));
});
server.listen_local(0, Soup.ServerListenOptions.IPV4_ONLY);

const url = server.get_uris()[0].to_string();

const client = await Mediator.httpClient({retry: {maxAttempts: 4, delayMs: 50}});
const response = await client.fetch(url, {headers: {Accept: 'application/json'}});
const prices = response.ok ? response.json() : {};

expect([prices, response.attempt], [{tea: 3}, 3]);
server.disconnect();
