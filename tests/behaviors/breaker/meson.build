unit_tests += {
  'behaviors/breaker': [
    'breaker',
    'breaker-automatic',
    'breaker-clock',
    'breaker-control',
    'breaker-counting',
    'breaker-events',
    'breaker-store',
  ],
}
