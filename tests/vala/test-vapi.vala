// SPDX-License-Identifier: LGPL-2.1-or-later

// What only the VAPI can get wrong: ownership, the places of arguments, and error domains.

delegate void Body () throws Error;

void add (string path, owned Body body) {
    Test.add_data_func ("/vala/" + path, () => {
        try {
            body ();
        } catch (Error error) {
            assert_no_error (error);
        }
    });
}

AsyncResult wait_for (ref AsyncResult? result) {
    while (result == null)
        MainContext.default ().iteration (true);

    return result;
}

class Doubler : Object, Mediator.Behavior {
    public bool intercept (Mediator.Call call) throws Error {
        return call.next ((same, outcome) => same.return_int (2 * (int) outcome.get_value ()));
    }
}

async void answer_later (Mediator.Call call) {
    Idle.add (answer_later.callback);
    yield;
    call.return_string ("later");
}

void pipeline_takes_its_own_references () throws Error {
    var timeout = new Mediator.Timeout (1000);
    var pipeline = new Mediator.Pipeline.of (null, timeout);

    assert_cmpuint (timeout.ref_count, EQ, 2);
    pipeline = null;
    assert_cmpuint (timeout.ref_count, EQ, 1);
}

void bad_setting_is_thrown () throws Error {
    try {
        new Mediator.Resilient.of ("prices", (Mediator.Retry) Object.new (typeof (Mediator.Retry), max_attempts: 0));
        assert_not_reached ();
    } catch (Mediator.Error.BAD_SETTING error) {
        assert_true ("max-attempts" in error.message);
    }
}

void refusal_keeps_its_details () throws Error {
    var dispatcher = new Mediator.Dispatcher ();

    dispatcher.add_handler_func ("work", INLINE, call => call.return_void ());
    dispatcher.add_behavior_func ("*", INLINE, call => call.refuse ("busy", "Come back later", 250));

    try {
        dispatcher.send_variant ("work", null);
        assert_not_reached ();
    } catch (Mediator.Error.REFUSED error) {
        assert_cmpstr (Mediator.Error.get_reason (error), EQ, "busy");
        assert_cmpint (Mediator.Error.get_retry_after_ms (error), EQ, 250);
    }
}

void class_implements_a_behavior () throws Error {
    var dispatcher = new Mediator.Dispatcher ();
    Value response;

    dispatcher.add_handler_func ("echo", INLINE, call => call.return_value (call.get_request ()));
    dispatcher.add_behavior ("*", new Doubler ());
    dispatcher.send ("echo", 21, out response);

    assert_cmpint ((int) response, EQ, 42);
}

void closures_run_under_a_pipeline () throws Error {
    var verdicts = 0, retries = 0;
    var retry = (Mediator.Retry) Object.new (typeof (Mediator.Retry),
        backoff: Mediator.Backoff.NONE,
        when: new Mediator.Predicate.for_func (outcome => ++verdicts < 2));
    Value response;

    retry.event["retry"].connect (event => retries += (int) event.get_attempt ());
    new Mediator.Pipeline.of (null, retry).execute (call => call.return_int (10 + verdicts), out response);

    assert_cmpint ((int) response, EQ, 11);
    assert_cmpint (retries, EQ, 1);
}

void async_closure_is_kept_and_then_freed () throws Error {
    var pipeline = new Mediator.Pipeline.of (null, new Mediator.Timeout (60000));
    var captured = new Object ();
    AsyncResult? result = null;
    Value response;

    {
        var inner = captured;

        pipeline.execute_async.begin (call => {
            answer_later.begin (call);
            return inner != null;
        }, null, (source, finished) => result = finished);
    }
    assert_cmpuint (captured.ref_count, EQ, 2);
    pipeline.execute_async.end (wait_for (ref result), out response);

    assert_cmpstr ((string) response, EQ, "later");
    assert_cmpuint (captured.ref_count, EQ, 1);
}

int main (string[] args) {
    Test.init (ref args);

    add ("pipeline-takes-its-own-references", pipeline_takes_its_own_references);
    add ("bad-setting-is-thrown", bad_setting_is_thrown);
    add ("refusal-keeps-its-details", refusal_keeps_its_details);
    add ("class-implements-a-behavior", class_implements_a_behavior);
    add ("closures-run-under-a-pipeline", closures_run_under_a_pipeline);
    add ("async-closure-is-kept-and-then-freed", async_closure_is_kept_and_then_freed);

    return Test.run ();
}
