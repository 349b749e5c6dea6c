// SPDX-License-Identifier: LGPL-2.1-or-later

// libmediator for GJS. The logic is in C; this module only translates.

import Native from 'gi://Mediator?version=1.0';

import {Call} from './mediator/call.js';
import {Dispatcher} from './mediator/dispatcher.js';
import {Aggregate, BadSetting, Invalid, Refused, Rejected} from './mediator/errors.js';
import {Pipeline, Resilient, resilient} from './mediator/pipeline.js';
import {listen, predicate, strategyClass} from './mediator/settings.js';

const strategies = Object.fromEntries(
    ['Breaker', 'Bulkhead', 'Chaos', 'Fallback', 'Hedge', 'RateLimit', 'Retry', 'Timeout']
        .filter(name => Native[name]).map(name => [name, strategyClass(Native[name])]));

// Whatever needs no translation, such as ManualClock and the enums, comes from the typelib.
export default Object.freeze({
    __proto__: Native,
    ...strategies,
    Aggregate,
    BadSetting,
    Call,
    Dispatcher,
    Invalid,
    Pipeline,
    Refused,
    Rejected,
    Resilient,
    listen,
    predicate,
    resilient,
    strategyClass,
});
