// SPDX-License-Identifier: LGPL-2.1-or-later

async void look_up (Mediator.Call call) {
    try {
        var info = yield File.new_for_path ("/").query_info_async (
            FileAttribute.STANDARD_NAME, NONE, Priority.DEFAULT, call.get_cancellable ());

        call.return_string (info.get_name ());
    } catch (Error error) {
        call.return_error (error);
    }
}

void answer_later (Mediator.Dispatcher dispatcher) throws Error {
    dispatcher.add_handler_func ("root.name", ASYNC, call => {
        look_up.begin (call);
        return true;
    });

    Value name;
    dispatcher.send ("root.name", null, out name);
    assert ((string) name == "/");
}

void handle_a_refusal () throws Error {
    var breaker = (Mediator.Breaker) Object.new (typeof (Mediator.Breaker),
        consecutive_failures: 3, open_for_ms: 10000, probes: 2);
    var pipeline = new Mediator.Resilient.of ("prices", new Mediator.Retry (3, 100), breaker);
    string? reason = null;
    Value price;

    breaker.isolate ();

    try {
        pipeline.execute (call => call.return_int (3), out price);
    } catch (Mediator.Error.REFUSED error) {
        reason = Mediator.Error.get_reason (error);
    }

    assert (reason == "circuit-isolated");
}

async int add_up (Mediator.Dispatcher dispatcher) throws Error {
    var stream = yield dispatcher.send_stream_async ("numbers", null);
    var sum = 0;
    Value item;

    while (yield stream.next_async (null, out item))
        sum += (int) item;

    return sum;
}

void read_a_stream (Mediator.Dispatcher dispatcher) throws Error {
    dispatcher.add_handler_func ("numbers", INLINE, call => {
        var count = 0;

        return call.return_stream (new Mediator.Stream.for_func (INLINE,
            read => count < 3 ? read.return_int (++count) : read.return_void ()));
    });

    AsyncResult? result = null;

    add_up.begin (dispatcher, (source, finished) => result = finished);
    while (result == null)
        MainContext.default ().iteration (true);
    assert (add_up.end (result) == 6);
}

int main () {
    var dispatcher = new Mediator.Dispatcher ();

    try {
        answer_later (dispatcher);
        handle_a_refusal ();
        read_a_stream (dispatcher);
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }

    return 0;
}
