// SPDX-License-Identifier: LGPL-2.1-or-later

// Lets the examples run from the source tree. An application has a copy of
// share/mediator-1.0/mediator.js in this place.
export {default} from '../../../introspection/js/mediator.js';
