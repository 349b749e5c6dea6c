// SPDX-License-Identifier: LGPL-2.1-or-later

// The one file that is installed, imported as a GNOME Shell extension would import its copy.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Native from 'gi://Mediator?version=1.0';

import {equal, failure, raise, run, same, test} from './harness.js';

const bundle = GLib.filename_to_uri(GLib.getenv('MEDIATOR_JS_BUNDLE'), null);

/** What scripts have defined on shared objects. GJS itself defines native members on first use. */
function listDefinitions() {
    const classes = [
        Object, Function, Array, Error, Promise, String, GObject.Object, GObject.Value, GLib.Error, GLib.Variant,
        Gio.Cancellable, Native.Dispatcher, Native.Call, Native.Foreign, Native.Outcome, Native.Pipeline, Native.Retry,
        Native.Strategy,
    ];
    const isScripted = value => typeof value !== 'function' || !/\[native code\]|wrapper for native/.test(value);

    return [globalThis, ...classes, ...classes.map(type => type.prototype)].flatMap((owner, index) =>
        Reflect.ownKeys(owner).flatMap(key => {
            const {value, get} = Object.getOwnPropertyDescriptor(owner, key);

            return isScripted(value ?? get) ? [`${index} ${String(key)} ${typeof value === 'function' && value}`] : [];
        }));
}

test('/import/changes-nothing-shared', async () => {
    const before = listDefinitions();
    const {default: Mediator} = await import(bundle);
    const dispatcher = new Mediator.Dispatcher();

    dispatcher.handle('work', request => request);
    dispatcher.addBehavior('*', Mediator.resilient(new Mediator.Retry()));
    equal(await dispatcher.request('work', {a: 1}), {a: 1});
    equal(listDefinitions().filter(definition => !before.includes(definition)), []);

    // The check can fail.
    Gio._promisify(Native.Dispatcher.prototype, 'wait_closed_async');
    same(listDefinitions().length > before.length, true);
});

test('/import/two-copies-share-a-dispatcher', async () => {
    const [first, second] = await Promise.all([import(bundle), import('../../../introspection/js/mediator.js')]);
    const dispatcher = new first.default.Dispatcher();
    const other = second.default.Dispatcher.wrap(dispatcher.native);
    const value = {};

    other.handle('echo', request => request);
    other.handle('throw', raise);
    same(await dispatcher.request('echo', value), value);
    same(await failure(dispatcher.request('throw', value)), value);
});

test('/import/either-copy-has-its-spans-and-its-cache', async () => {
    for (const {default: Mediator} of [await import(bundle), await import('../../../introspection/js/mediator.js')]) {
        const dispatcher = new Mediator.Dispatcher();
        const kinds = [];
        let runs = 0;
        const load = new Mediator.Pipeline(new Mediator.Cache({ttlMs: 600000})).wrap(() => ({run: ++runs}));

        dispatcher.addTelemetry(new Mediator.Telemetry({observer: span => kinds.push(span.kind)}));
        dispatcher.handle('load', request => load(request));

        const answers = [await dispatcher.request('load', {id: 1}), await dispatcher.request('load', {id: 1})];

        equal(answers, [{run: 1}, {run: 1}]);
        same(answers[0] === answers[1], false);
        equal([...new Set(kinds)], ['load']);
    }
});

await run();
