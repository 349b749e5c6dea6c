unit_tests += {
  'libmediator/engine': [
    'cancel',
    'deadlocks',
    'eager',
    'finish',
    'recycle',
    'send',
  ],
}
