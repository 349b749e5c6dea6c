// SPDX-License-Identifier: LGPL-2.1-or-later

import GLib from 'gi://GLib';
import MediatorPeas from 'gi://MediatorPeas?version=1.0';
import System from 'system';

import Mediator from '../js/mediator.js';

const [folder, path] = System.programArgs;

const dispatcher = new Mediator.Dispatcher();
dispatcher.handle('prices.get', () => 3);

const host = MediatorPeas.Host.new(dispatcher.native);
host.add_search_path(folder);
host.load('resilient', new GLib.Variant('a{sv}', {policy: new GLib.Variant('s', path)}));

const breaker = host.get_plugin('resilient').emit('lookup', 'prices', 'breaker');
print(breaker.get_state() === Mediator.CircuitState.CLOSED);

breaker.isolate();
const reason = await dispatcher.request('prices.get', 'tea').catch(error => error.reason);
host.unload('resilient');

if (reason !== 'circuit-isolated')
    throw new Error('The isolated circuit should have refused');
