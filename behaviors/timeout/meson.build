behaviors_headers += files('mediator-timeout.h')

behaviors_sources += files('mediator-attempt-limit.c', 'mediator-lessons.c', 'mediator-timeout.c')
